#include "cli/table.h"

#include "base/fd.h"
#include "base/format.h"
#include "base/text.h"
#include "cli/colour.h"

#include <unistd.h>

namespace corral::cli {

void print(std::string_view text) {
    write_all(STDOUT_FILENO, text);
}

void print_json(const Value& value) {
    print(to_json(value, JsonStyle::Indented) + "\n");
}

Table::Table(std::vector<std::string> headings) : widths_(headings.size()) {
    for (std::string& heading : headings) {
        to_right_.push_back(heading.starts_with('>'));
        heading.erase(0, to_right_.back() ? 1 : 0);
    }
    add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
    cells.resize(widths_.size());
    for (size_t i = 0; i < cells.size(); ++i) {
        cells[i] = printable(cells[i]);
        widths_[i] = std::max(widths_[i], display_width(cells[i]));
    }
    rows_.push_back(std::move(cells));
}

std::string Table::take() {
    std::string text;
    for (const auto& row : rows_) {
        std::string line;
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths_[i] - display_width(row[i]), ' ');
            const std::string cell = i == coloured_ ? coloured(row[i]) : row[i];
            line += (to_right_[i] ? padding + cell : cell + padding) + "  ";
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    rows_.clear();
    return text;
}

std::string labelled(std::string_view label, std::string_view text) {
    return format("{:>10}{} {}\n", label, label.empty() ? ' ' : ':', printable(text));
}

} // namespace corral::cli
