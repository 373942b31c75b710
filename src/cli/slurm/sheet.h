// The tables of sacct, sstat and sacctmgr: fixed widths and dashes, or a delimiter.
#pragma once

#include "base/text.h"
#include "cli/slurm/layout.h"

namespace corral::cli::slurm {

struct Heading {
    std::string name;
    /// Below 0, it is aligned to the left.
    int width;
};

class Sheet {
public:
    /// By the options parsable, parsable2, delimiter and noheader.
    Sheet(std::vector<Heading> headings, const Arguments& given);

    std::string top() const;
    std::string line(const std::vector<std::string>& cells) const;

private:
    std::vector<Heading> headings_;
    std::optional<std::string> delimiter_;
    bool ends_in_delimiter_;
    bool has_top_;
};

template <class Subject>
struct Column {
    std::string_view name;
    int width;
    Text<Subject> text;
};

/// The columns that items like "state%20" name, in any case, or by their beginning.
template <class Subject>
class Columns {
public:
    Columns(std::span<const Column<Subject>> all, const std::vector<std::string>& items) {
        for (const std::string& item : items) {
            const std::string name = lowercase(cut(item, '%').first);
            const auto width = to_integer<int>(cut(item, '%').second);
            auto found = std::ranges::find_if(
                all, [&](const auto& each) { return lowercase(each.name) == name; });
            if (found == all.end() && !name.empty())
                found = std::ranges::find_if(
                    all, [&](const auto& each) { return lowercase(each.name).starts_with(name); });
            if (found == all.end())
                fail_invalid("Invalid field requested: \"{}\"", item);
            chosen_.push_back(&*found);
            headings.push_back(
                {std::string(found->name), width.value_or(0) != 0 ? *width : found->width});
        }
    }

    std::vector<std::string> cells_of(const Subject& subject) const {
        std::vector<std::string> cells;
        cells.reserve(chosen_.size());
        for (const Column<Subject>* column : chosen_)
            cells.push_back(column->text(subject));
        return cells;
    }

    std::vector<Heading> headings;

private:
    std::vector<const Column<Subject>*> chosen_;
};

} // namespace corral::cli::slurm
