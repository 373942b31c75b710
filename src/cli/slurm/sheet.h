// The tables of sacct, sstat and sacctmgr: fixed widths and dashes, or a delimiter.
#pragma once

#include "cli/column.h"
#include "cli/options.h"

namespace corral::cli::slurm {

class Sheet {
public:
    /// By the options parsable, parsable2, delimiter and noheader.
    template <class Subject>
    Sheet(const Columns<Subject>& columns, const Arguments& given)
        : Sheet(std::vector<Heading>(columns.begin(), columns.end()), given) {}

    std::string top() const;
    std::string line(const std::vector<std::string>& cells) const;

private:
    Sheet(std::vector<Heading> headings, const Arguments& given);

    std::vector<Heading> headings_;
    std::optional<std::string> delimiter_;
    bool ends_in_delimiter_;
    bool has_top_;
};

/// The columns that items like "state%20" name, in any case, or by their beginning.
template <class Subject>
Columns<Subject> choose_columns(std::span<const Column<Subject>> all,
                                const std::vector<std::string>& items) {
    Columns<Subject> chosen;
    for (const std::string& item : items) {
        const std::string name = lowercase(cut(item, '%').first);
        const Column<Subject>* found = find_column(all, name);
        for (const Column<Subject>& each : all)
            if (!found && !name.empty() && lowercase(each.name).starts_with(name))
                found = &each;
        if (!found)
            fail_invalid("Invalid field requested: \"{}\"", item);
        chosen.push_back(*found);
        if (const int width = to_integer<int>(cut(item, '%').second).value_or(0))
            chosen.back().width = width;
    }
    return chosen;
}

} // namespace corral::cli::slurm
