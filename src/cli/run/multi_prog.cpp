#include "cli/run/multi_prog.h"

#include "base/error_place.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/slurm_syntax.h"
#include "job/index_set.h"

#include <algorithm>

namespace corral::cli {
namespace {

constexpr size_t largest_rank_file = 1 << 20;

using RankCommands = std::vector<std::vector<std::string>>;

std::string with_rank(std::string word, size_t rank, size_t offset) {
    for (size_t at = 0; (at = word.find('%', at)) != std::string::npos; ++at)
        if (word[at + 1] == 't' || word[at + 1] == 'o')
            word.replace(at, 2, std::to_string(word[at + 1] == 't' ? rank : offset));
    return word;
}

/// "*" stands for the ranks that no earlier line has named.
void assign_line(const std::vector<std::string>& line, RankCommands& commands, bool may_grow) {
    if (line.size() < 2)
        fail_invalid("give ranks, like 0 or 1-3 or *, and then a command");
    const bool rest = line[0] == "*";
    const IndexSet ranks = rest ? IndexSet() : IndexSet::parse(line[0]);
    const size_t bound = may_grow ? size_t{most_tasks} : commands.size();
    size_t offset = 0;
    for (size_t rank = 0; rank < bound; ++rank) {
        if (rest ? rank >= commands.size() || !commands[rank].empty()
                 : !ranks.has(static_cast<int>(rank)))
            continue;
        commands.resize(std::max(commands.size(), rank + 1));
        if (!commands[rank].empty())
            fail_invalid("rank {} has a command already", rank);
        for (size_t i = 1; i < line.size(); ++i)
            commands[rank].push_back(with_rank(line[i], rank, offset));
        ++offset;
    }
    if (std::cmp_less(offset, ranks.size()))
        fail_invalid("{} names a rank that the step does not have (they are 0 to {})", line[0],
                     bound - 1);
}

} // namespace

RankCommands parse_rank_commands(std::string_view text, std::optional<int> ntasks) {
    RankCommands commands(static_cast<size_t>(ntasks.value_or(1)));
    std::string joined;
    int number = 0;
    for (const std::string& line : text_lines(text)) {
        ++number;
        joined += trim(line);
        if (joined.ends_with('\\')) {
            joined.back() = ' ';
            continue;
        }
        with_place(format("line {}", number), [&] {
            if (const auto given = words_of_line(std::exchange(joined, {})); !given.empty())
                assign_line(given, commands, !ntasks);
        });
    }
    for (size_t rank = 0; rank < commands.size(); ++rank)
        if (commands[rank].empty())
            fail_invalid("it has no command for rank {}", rank);
    return commands;
}

void assign_rank_commands(const std::vector<std::string>& command, Request& request) {
    std::optional<int>& ntasks = request.resources.ntasks;
    const std::string content = read_named_file(command[0], largest_rank_file);
    request.rank_commands = with_place(command[0], [&] {
        return parse_rank_commands(content, ntasks ? ntasks : request.notes.ntasks_per_node);
    });
    for (std::vector<std::string>& each : request.rank_commands)
        each.insert(each.end(), command.begin() + 1, command.end());
    ntasks = static_cast<int>(request.rank_commands.size());
}

} // namespace corral::cli
