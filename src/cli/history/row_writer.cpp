#include "cli/history/row_writer.h"

#include "base/text.h"

namespace corral::cli {
namespace {

constexpr size_t rows_a_write = 500;

} // namespace

std::string csv_cell(std::string_view text) {
    std::string cell = printable(text);
    if (trim(cell).find_first_of("=+-@") == 0)
        cell.insert(0, "'");
    return cell.find_first_of(",;\"") == std::string::npos
               ? cell
               : '"' + join(split(cell, '"'), "\"\"") + '"';
}

RowWriter::RowWriter(RowStyle style, const std::vector<std::string>& headings, bool show_headings)
    : style_(style), table_(headings) {
    std::vector<std::string> names;
    names.reserve(headings.size());
    for (const std::string& heading : headings)
        names.push_back(plain_heading(heading));
    if (!show_headings || style != RowStyle::Table)
        table_.hide_headings();
    if (style == RowStyle::Json)
        buffer_ = "[";
    else if (show_headings && style != RowStyle::Table)
        buffer_ = line_of(names);
}

std::string RowWriter::line_of(const std::vector<std::string>& cells) const {
    std::vector<std::string> safe;
    safe.reserve(cells.size());
    for (const std::string& cell : cells)
        safe.push_back(style_ == RowStyle::Csv ? csv_cell(cell)
                                               : join(split(printable(cell), '|'), "\\x7c"));
    return join(safe, style_ == RowStyle::Csv ? "," : "|") + "\n";
}

void RowWriter::add(const Value& json, const std::function<std::vector<std::string>()>& cells) {
    if (style_ == RowStyle::Json)
        buffer_.append(rows_ > 0 ? ",\n" : "\n").append(to_json(json));
    else if (style_ == RowStyle::Table)
        table_.add(cells());
    else
        buffer_ += line_of(cells());
    if (++rows_ % rows_a_write == 0)
        flush();
}

void RowWriter::flush() {
    print(buffer_ + table_.take());
    buffer_.clear();
}

void RowWriter::finish() {
    if (style_ == RowStyle::Json)
        buffer_ += "\n]\n";
    flush();
}

} // namespace corral::cli
