// What queries print: aligned tables, labelled lines and JSON. All text is made printable.
#pragma once

#include "base/value.h"
#include "cli/screen.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace corral::cli {

/// Writes to stdout. Throws if that fails, so that a full disk cannot cut an export silently.
void print(std::string_view text);

/// Prints many short texts in few writes.
class Printer {
public:
    void add(std::string_view text);
    void finish() { print(std::exchange(held_, {})); }

private:
    std::string held_;
};

void print_json(const Value& value);

/// On a terminal it is fitted to the width: text is cut, and if need be, columns are left out.
class Table {
public:
    /// A heading may start with marks: ">" aligns its column to the right, "~" lets the column be
    /// cut, and "?" lets it be left out. With "+", the last column goes on a line of its own where
    /// it would be cut.
    explicit Table(std::vector<std::string> headings);

    /// That column holds states, to be shown in colour.
    void colour(size_t column) { coloured_ = column; }
    void hide_headings() { has_headings_ = false; }
    void add(std::vector<std::string> cells);
    /// The rows added since the last call, under the headings the first time. Columns only widen.
    std::string take() { return take(screen_width()); }
    std::string take(std::optional<size_t> width);

private:
    struct Column {
        std::string heading;
        bool to_right = false;
        bool may_be_cut = false;
        bool may_go = false;
        bool may_wrap = false;
        size_t width = 0;
    };
    struct Layout {
        std::vector<size_t> widths; ///< 0 for a column that is left out.
        size_t gap = 2;
        size_t screen = SIZE_MAX;

        size_t total() const;
    };
    Layout fit(size_t width) const;
    void cut_down(Layout& layout, size_t width, size_t least) const;
    std::string line_of(const std::vector<std::string>& cells, const Layout& layout) const;

    std::vector<Column> columns_;
    std::optional<size_t> coloured_;
    bool has_headings_ = true;
    std::optional<ptrdiff_t> left_out_; ///< When the headings were last printed.
    std::vector<std::vector<std::string>> rows_;
};

/// A heading without its marks.
std::string plain_heading(const std::string& heading);

/// "     Label: text", as systemctl status aligns them.
std::string labelled(std::string_view label, std::string_view text);
/// One line in a pipe; on a terminal, as many as it takes.
std::string paragraph(const std::string& head, std::string_view text, size_t indent);

} // namespace corral::cli
