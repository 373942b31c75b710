#include "cli/table.h"

#include "base/fd.h"
#include "base/format.h"
#include "base/text.h"
#include "cli/colour.h"

#include <unistd.h>

#include <algorithm>

namespace corral::cli {

void print(std::string_view text) {
    write_all(STDOUT_FILENO, text);
}

void Printer::add(std::string_view text) {
    if (held_.append(text).size() < 64 << 10)
        return;
    print(held_);
    held_.clear();
}

void print_json(const Value& value) {
    print(to_json(value, JsonStyle::Indented) + "\n");
}

std::string plain_heading(const std::string& heading) {
    return heading.substr(std::min(heading.find_first_not_of(">~?+"), heading.size()));
}

Table::Table(std::vector<std::string> headings) {
    for (std::string& heading : headings) {
        const std::string name = plain_heading(heading);
        heading.resize(heading.size() - name.size());
        const auto has = [&](char mark) { return heading.find(mark) != std::string::npos; };
        columns_.push_back({name, has('>'), has('~') || has('+'), has('?'), has('+'), name.size()});
    }
}

void Table::add(std::vector<std::string> cells) {
    cells.resize(columns_.size());
    for (size_t i = 0; i < cells.size(); ++i) {
        cells[i] = printable(cells[i]);
        columns_[i].width = std::max(columns_[i].width, display_width(cells[i]));
    }
    rows_.push_back(std::move(cells));
}

size_t Table::Layout::total() const {
    size_t sum = 0;
    for (const size_t width : widths)
        sum += width > 0 ? width + gap : 0;
    return sum - gap;
}

/// The widest gives way first.
void Table::cut_down(Layout& layout, size_t width, size_t least) const {
    while (layout.total() > width) {
        size_t* widest = nullptr;
        for (size_t i = 0; i < columns_.size(); ++i)
            if (columns_[i].may_be_cut &&
                layout.widths[i] >
                    std::max({least, columns_[i].heading.size(), widest ? *widest : 0}))
                widest = &layout.widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

Table::Layout Table::fit(size_t width) const {
    Layout whole;
    whole.screen = width;
    for (const Column& column : columns_)
        whole.widths.push_back(
            std::clamp<size_t>(column.width, 1, column.may_be_cut ? width : SIZE_MAX));
    for (size_t last = columns_.size();; --last) {
        Layout layout = whole;
        cut_down(layout, width, 24);
        layout.gap = layout.total() > width ? 1 : 2;
        cut_down(layout, width, 8);
        if (layout.total() <= width || last == 0)
            return layout;
        if (columns_[last - 1].may_go)
            whole.widths[last - 1] = 0;
    }
}

std::string Table::line_of(const std::vector<std::string>& cells, const Layout& layout) const {
    std::string line;
    std::string below;
    for (size_t i = 0; i < cells.size(); ++i) {
        if (layout.widths[i] == 0)
            continue;
        if (columns_[i].may_wrap && display_width(cells[i]) > layout.widths[i]) {
            below = filled("    ", cells[i], 4, layout.screen);
            continue;
        }
        const std::string text = cut_to(cells[i], layout.widths[i]);
        const std::string padding(layout.widths[i] - display_width(text), ' ');
        const std::string cell = i == coloured_ ? coloured(text) : text;
        line.append(columns_[i].to_right ? padding + cell : cell + padding).append(layout.gap, ' ');
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n" + below;
}

std::string Table::take(std::optional<size_t> width) {
    const Layout layout = fit(width.value_or(SIZE_MAX));
    const ptrdiff_t left_out = std::ranges::count(layout.widths, 0);
    std::string text;
    if (std::exchange(left_out_, left_out) != left_out && has_headings_) {
        std::vector<std::string> headings(columns_.size());
        std::ranges::transform(columns_, headings.begin(), &Column::heading);
        text = line_of(headings, layout);
    }
    for (const auto& row : std::exchange(rows_, {}))
        text += line_of(row, layout);
    return text;
}

std::string paragraph(const std::string& head, std::string_view text, size_t indent) {
    return filled(head, printable(text), indent, screen_width().value_or(SIZE_MAX));
}

std::string labelled(std::string_view label, std::string_view text) {
    return paragraph(format("{:>10}{} ", label, label.empty() ? ' ' : ':'), text, 12);
}

} // namespace corral::cli
