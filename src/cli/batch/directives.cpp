#include "cli/batch/directives.h"

#include "base/error_place.h"
#include "base/text.h"
#include "cli/slurm/job_options.h"
#include "cli/slurm_syntax.h"

#include <algorithm>

namespace corral::cli {
namespace {

[[noreturn]] void refuse_stray_word(const std::string& word) {
    slurm::refuse_heterogeneous({word == "hetjob" || word == "packjob" ? ":" : word});
    const bool typographic =
        word.starts_with("–") || word.starts_with("—") || word.starts_with("\xc2\xa0");
    throw UsageError(
        format("Invalid directive found in batch script: {} ({})", ellipsize(printable(word), 40),
               typographic
                   ? "it starts with a typographic dash or space; type it again"
                   : "it is not a flag; quote a value that has spaces, and put none around \"=\""));
}

/// sbatch's, and the one that is corral's own.
std::vector<Option> directive_options() {
    std::vector<Option> table = slurm::job_options(slurm::Sbatch);
    table.push_back({"notify", 0, Takes::Value, Use::Works});
    return table;
}

void read_sbatch(const std::vector<std::string>& words, Directives& into) {
    static const std::vector<Option> table = directive_options();
    const Arguments found = read_options(table, words, Flagging::BeforeCommand);
    if (!found.rest.empty())
        refuse_stray_word(found.rest[0]);
    if (found.has("wrap"))
        fail_invalid("--wrap stands for a script, and cannot be in one");
    into.given.insert(into.given.end(), found.options.begin(), found.options.end());
}

using LineReader = void (*)(const std::vector<std::string>&, Directives&);

/// Gives the number of the first such line that comes too late to count, or 0.
int read_lines(std::string_view script, std::string_view marker, LineReader read,
               Directives& into) {
    bool in_body = false;
    for (int number = 1; !script.empty(); ++number) {
        const auto [line, rest] = cut(script, '\n');
        script = rest;
        in_body = in_body || (!trim(line).empty() && !trim(line).starts_with('#'));
        if (!line.starts_with(marker))
            continue;
        if (in_body)
            return number;
        const std::string place = format("line {}", number);
        const std::string_view words = line.substr(marker.size());
        size_t first = into.given.size();
        with_place(place, [&] { read(words_of_line(words), into); });
        for (; first < into.given.size(); ++first)
            into.given[first].place = place;
    }
    return 0;
}

} // namespace

Directives read_directives(std::string_view script, bool with_pbs) {
    Directives found;
    if (const int late = read_lines(script, "#SBATCH", read_sbatch, found))
        found.notices.push_back(
            format("#SBATCH lines count only before the first command, so line {} and those "
                   "after it have no effect",
                   late));
    if (with_pbs && std::ranges::count(found.given, "ignore-pbs", &Given::name) == 0)
        read_lines(script, "#PBS", read_pbs, found);
    return found;
}

} // namespace corral::cli
