// Prints rows as a table, with "|" between, as CSV or as JSON, in constant memory.
#pragma once

#include "cli/table.h"

#include <functional>

namespace corral::cli {

enum class RowStyle { Table, Parsable, Csv, Json };

class RowWriter {
public:
    /// The headings may have a Table's marks.
    RowWriter(RowStyle style, const std::vector<std::string>& headings, bool show_headings);

    /// Takes `json` or calls `cells`, as the style needs.
    void add(const Value& json, const std::function<std::vector<std::string>()>& cells);
    void finish();

private:
    std::string line_of(const std::vector<std::string>& cells) const;
    void flush();

    RowStyle style_;
    Table table_;
    std::string buffer_;
    size_t rows_ = 0;
};

/// Quoted where CSV needs it, and never something that a spreadsheet would run as a formula.
std::string csv_cell(std::string_view text);

} // namespace corral::cli
