#include "cli/slurm/sheet.h"

#include "cli/slurm/figures.h"

#include <cmath>

namespace corral::cli::slurm {
namespace {

size_t width_of(const Heading& heading) {
    return static_cast<size_t>(std::abs(std::clamp(heading.width, -4096, 4096)));
}

/// So that a user's text cannot pass for a further cell.
std::string without_delimiter(std::string text, const std::string& delimiter) {
    // Slurm's own cells hold commas, colons and their like, and its readers expect them as they
    // are.
    if (delimiter.find_first_not_of(",:.-=/ _") == std::string::npos)
        return text;
    const std::string escape = format("\\x{:02x}", static_cast<unsigned char>(delimiter[0]));
    for (size_t at = 0; (at = text.find(delimiter, at)) != std::string::npos; at += escape.size())
        text.replace(at, 1, escape);
    return text;
}

} // namespace

Sheet::Sheet(std::vector<Heading> headings, const Arguments& given)
    : headings_(std::move(headings)), ends_in_delimiter_(!given.has("parsable2")),
      has_top_(!given.has("noheader")) {
    if (given.has("parsable") || given.has("parsable2"))
        delimiter_ = given.last("delimiter").value_or("|");
}

std::string Sheet::top() const {
    std::vector<std::string> names;
    std::vector<std::string> dashes;
    for (const Heading& heading : headings_) {
        names.emplace_back(delimiter_ ? heading.title : heading.title.substr(0, width_of(heading)));
        dashes.emplace_back(width_of(heading), '-');
    }
    return !has_top_ ? "" : delimiter_ ? line(names) : line(names) + line(dashes);
}

std::string Sheet::line(const std::vector<std::string>& cells) const {
    std::string text;
    for (size_t i = 0; i < cells.size(); ++i) {
        std::string cell = printable(cells[i]);
        const size_t width = width_of(headings_[i]);
        if (delimiter_) {
            text += without_delimiter(cell, *delimiter_);
            text += i + 1 < cells.size() || ends_in_delimiter_ ? *delimiter_ : "";
            continue;
        }
        if (display_width(cell) > width)
            cell = std::string(first_columns(cell, width - 1)) + "+";
        text += padded(cell, width, headings_[i].width > 0) + " ";
    }
    return text + "\n";
}

} // namespace corral::cli::slurm
