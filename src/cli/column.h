// One type for the columns of corral's commands and Slurm's. Each command has a table of them.
#pragma once

#include "base/text.h"

#include <algorithm>
#include <concepts>
#include <span>

namespace corral::cli {

/// A cell's text: the same for all, or a function of the subject.
template <class Subject>
class CellText {
public:
    constexpr CellText(const char* fixed) : fixed_(fixed) {}
    template <std::invocable<const Subject&> Function>
    constexpr CellText(Function function) : function_(function) {}
    /// For columns that share a function, which gets the column's name too.
    constexpr CellText(std::string (*function)(const Subject&, std::string_view))
        : by_name_(function) {}

    std::string operator()(const Subject& subject, std::string_view name) const {
        return function_ ? function_(subject) : by_name_ ? by_name_(subject, name) : fixed_;
    }

private:
    const char* fixed_ = "";
    std::string (*function_)(const Subject&) = nullptr;
    std::string (*by_name_)(const Subject&, std::string_view) = nullptr;
};

/// What a printer needs of a column.
struct Heading {
    std::string_view name; ///< By which a user asks for it.
    std::string_view title = name;
    /// 0 leaves it as wide as it is. Below 0, it is aligned to the left.
    int width = 0;
    /// A Table's, like ">".
    std::string_view marks = {};
    /// For a format like "%i".
    char letter = '\0';
};

template <class Subject>
struct Column : Heading {
    using Rank = int64_t (*)(const Subject&);

    /// As corral's tables have it.
    constexpr Column(std::string_view table_marks, std::string_view called, CellText<Subject> text)
        : Heading{.name = called, .marks = table_marks}, text_(text) {}
    /// As sacct has it.
    constexpr Column(std::string_view called, int usual_width, CellText<Subject> text)
        : Heading{.name = called, .width = usual_width}, text_(text) {}
    /// As squeue has it.
    constexpr Column(char format_letter, std::string_view called, std::string_view titled,
                     CellText<Subject> text, Rank order = nullptr)
        : Heading{.name = called, .title = titled, .letter = format_letter}, rank(order),
          text_(text) {}

    std::string text(const Subject& subject) const { return text_(subject, name); }

    /// To sort by, where the text would mislead.
    Rank rank = nullptr;

private:
    CellText<Subject> text_;
};

/// By its name in any case; or null.
template <class Subject>
const Column<Subject>* find_column(std::span<const Column<Subject>> all, std::string_view name) {
    const auto found = std::ranges::find(all, lowercase(name),
                                         [](const Heading& each) { return lowercase(each.name); });
    return found == all.end() ? nullptr : &*found;
}

/// The columns that a command shows.
template <class Subject>
struct Columns : std::vector<Column<Subject>> {
    using std::vector<Column<Subject>>::vector;

    /// As a Table takes them.
    std::vector<std::string> marked_titles() const {
        std::vector<std::string> titles(this->size());
        std::ranges::transform(*this, titles.begin(), [](const Heading& each) {
            return std::string(each.marks).append(each.title);
        });
        return titles;
    }

    std::vector<std::string> cells_of(const Subject& subject) const {
        std::vector<std::string> cells(this->size());
        std::ranges::transform(*this, cells.begin(),
                               [&](const Column<Subject>& each) { return each.text(subject); });
        return cells;
    }
};

} // namespace corral::cli
