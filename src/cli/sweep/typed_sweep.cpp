#include "cli/sweep/typed_sweep.h"

#include <algorithm>

namespace corral::cli {

std::optional<TypedSweep> TypedSweep::of(const Record& record) {
    const std::vector<std::string>& words = record.command;
    if (words.empty() || !words[0].ends_with(feeder_program))
        return std::nullopt;
    const auto mark = std::ranges::find(words, "--");
    if (words.end() - mark < 2 || words.back().ends_with("…"))
        return TypedSweep();
    return TypedSweep{mark[1], {mark + 2, words.end()}};
}

void TypedSweep::append_to(std::vector<std::string>& feeder) const {
    feeder.insert(feeder.end(), {"--", folder});
    feeder.insert(feeder.end(), arguments.begin(), arguments.end());
}

} // namespace corral::cli
