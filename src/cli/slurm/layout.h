// The -o and -O formats of squeue and sinfo, and their -S.
#pragma once

#include "cli/column.h"
#include "cli/options.h"

#include <algorithm>
#include <cstring>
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

    std::string show(std::string_view text) const;
};

/// "%.18i %j|".
std::vector<Cell> parse_letter_format(std::string_view text);
/// "JobID:.10,Name:|".
std::vector<Cell> parse_name_format(std::string_view text);
/// By the last of the options format and Format; or else by `usual`, which has letters.
std::vector<Cell> chosen_format(const Arguments& given, std::string_view usual);

template <class Subject>
class Layout {
public:
    using Fields = std::span<const Column<Subject>>;

    /// Throws if a cell names no field.
    Layout(Fields fields, const std::vector<Cell>& cells) : fields_(fields) {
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
        return line([](const Column<Subject>& field) { return std::string(field.title); });
    }
    std::string line_of(const Subject& subject) const {
        return line([&](const Column<Subject>& field) { return field.text(subject); });
    }

    /// By a list like "P,-t,i".
    void sort(std::vector<Subject>& subjects, const std::vector<std::string>& keys) const {
        for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
            const std::string name =
                key->substr(std::min(key->find_first_not_of("+-#"), key->size()));
            sort_by(subjects, find(name, name.size() == 1), key->starts_with('-'));
        }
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

    std::string line(const std::function<std::string(const Column<Subject>&)>& text_of) const {
        std::string text;
        for (const auto& [cell, field] : cells_)
            text += cell.show(field ? text_of(*field) : "");
        return text + "\n";
    }

    static void sort_by(std::vector<Subject>& subjects, const Column<Subject>& field, bool down) {
        struct Key {
            int64_t rank;
            std::string text;
            size_t place;
        };
        std::vector<Key> keys;
        keys.reserve(subjects.size());
        for (const Subject& each : subjects)
            keys.push_back(field.rank ? Key{field.rank(each), {}, keys.size()}
                                      : Key{0, field.text(each), keys.size()});
        const auto before = [](const Key& a, const Key& b) {
            return a.rank != b.rank ? a.rank < b.rank
                                    : strverscmp(a.text.c_str(), b.text.c_str()) < 0;
        };
        std::ranges::stable_sort(
            keys, [&](const Key& a, const Key& b) { return down ? before(b, a) : before(a, b); });
        std::vector<Subject> sorted;
        sorted.reserve(keys.size());
        for (const Key& key : keys)
            sorted.push_back(std::move(subjects[key.place]));
        subjects = std::move(sorted);
    }

    Fields fields_;
    std::vector<std::pair<Cell, const Column<Subject>*>> cells_;
};

/// Shows it once, or with --iterate again and again. With that or --long, the date comes first.
void show_repeatedly(const Arguments& given, const std::function<std::string()>& screen);

} // namespace corral::cli::slurm
