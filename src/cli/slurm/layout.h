// The -o and -O formats of squeue and sinfo, and their -S.
#pragma once

#include "cli/column.h"
#include "cli/options.h"
#include "cli/table.h"

#include <algorithm>
#include <functional>

namespace corral::cli::slurm {

/// One field of a format, with what follows it.
struct Cell {
    /// A letter of -o, or a name of -O. Empty for text alone.
    std::string field;
    bool by_letter = true;
    /// 0 leaves it as wide as it is.
    size_t width = 0;
    bool to_right = false;
    std::string suffix = {};

    void show(std::string_view text, std::string& line) const;
};

/// "%.18i %j|".
std::vector<Cell> parse_letter_format(std::string_view text);
/// "JobID:.10,Name:|".
std::vector<Cell> parse_name_format(std::string_view text);
/// By the last of the options format and Format; or else by `usual`, which has letters.
std::vector<Cell> chosen_format(const Arguments& given, std::string_view usual);

/// What a row is sorted by, as few bytes, since there may be a million.
namespace sort_key {
void add_rank(std::string& key, int64_t rank, bool down);
void add_text(std::string& key, std::string_view text, bool down);
/// Below, at or above 0. Both must have been made in the same way.
int compare(std::string_view one, std::string_view other);
} // namespace sort_key

template <class Subject>
class Layout {
public:
    using Fields = std::span<const Column<Subject>>;

    /// Throws if a cell names no field. `order` is a list like "P,-t,i".
    Layout(Fields fields, const std::vector<Cell>& cells, const std::vector<std::string>& order)
        : fields_(fields) {
        for (const std::string& key : order) {
            const std::string name = key.substr(std::min(key.find_first_not_of("+-#"), key.size()));
            order_.emplace_back(&find(name, name.size() == 1), key.starts_with('-'));
        }
        for (const Cell& cell : cells) {
            if (lowercase(cell.field) != "all")
                cells_.emplace_back(cell, cell.field.empty() ? nullptr
                                                             : &find(cell.field, cell.by_letter));
            for (const auto& field : lowercase(cell.field) == "all" ? fields : Fields())
                if (field.letter)
                    cells_.emplace_back(Cell{.field = {}, .suffix = "|"}, &field);
        }
    }

    std::string heading() const {
        std::string line;
        for (const auto& [cell, field] : cells_)
            cell.show(field ? field->title : "", line);
        return line + "\n";
    }

    void add_line(const Subject& subject, std::string& lines) const {
        for (const auto& [cell, field] : cells_)
            cell.show(field ? field->text(subject) : "", lines);
        lines += '\n';
    }

    std::string line_of(const Subject& subject) const {
        std::string line;
        add_line(subject, line);
        return line;
    }

    std::string key_of(const Subject& subject) const {
        std::string key;
        for (const auto& [field, down] : order_)
            field->rank ? sort_key::add_rank(key, field->rank(subject), down)
                        : sort_key::add_text(key, field->text(subject), down);
        return key;
    }

private:
    const Column<Subject>& find(const std::string& name, bool by_letter) const {
        for (const Column<Subject>& field : by_letter ? fields_ : Fields())
            if (name == std::string{field.letter})
                return field;
        if (const Column<Subject>* field = by_letter ? nullptr : find_column(fields_, name))
            return *field;
        fail_invalid("Invalid job format specification: {}", name);
    }

    Fields fields_;
    std::vector<std::pair<Cell, const Column<Subject>*>> cells_;
    /// With whether it goes downwards.
    std::vector<std::pair<const Column<Subject>*, bool>> order_;
};

/// Shows it once, or with --iterate again and again. With that or --long, the date comes first.
void show_repeatedly(const Arguments& given, const std::function<void(Printer&)>& show);

} // namespace corral::cli::slurm
