// What queries print: aligned tables, labelled lines and JSON. All text is made printable.
#pragma once

#include "base/value.h"

#include <optional>
#include <string>
#include <vector>

namespace corral::cli {

/// Writes to stdout. Throws if that fails, so that a full disk cannot cut an export silently.
void print(std::string_view text);
void print_json(const Value& value);

class Table {
public:
    /// A heading that starts with ">" has its column aligned to the right.
    explicit Table(std::vector<std::string> headings);

    /// That column holds states, to be shown in colour.
    void colour(size_t column) { coloured_ = column; }
    void add(std::vector<std::string> cells);
    /// The rows added since the last call, under the headings the first time. Columns only widen.
    std::string take();

private:
    std::optional<size_t> coloured_;
    std::vector<bool> to_right_;
    std::vector<size_t> widths_;
    std::vector<std::vector<std::string>> rows_;
};

/// "     Label: text", as systemctl status aligns them.
std::string labelled(std::string_view label, std::string_view text);

} // namespace corral::cli
