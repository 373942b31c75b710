#include "helper/sweep/outcomes.h"

#include "base/text.h"

namespace corral::sweep {
namespace {

constexpr size_t most_failures_named = 10;

} // namespace

void Outcomes::add(const Result& result, const std::string& command) {
    ++counts_[result.state];
    exit_status_ = std::max(exit_status_, result.exit_status);
    if (result.state != State::Completed && failures_.size() < most_failures_named)
        failures_.push_back(format("command {} ({}): {}", result.index,
                                   ellipsize(printable(command), 60), result.reason));
}

std::string Outcomes::summary() const {
    size_t ended = 0;
    std::vector<std::string> parts;
    for (const auto& [state, count] : counts_) {
        ended += static_cast<size_t>(count);
        parts.push_back(format("{} {}", count, name_of(state)));
    }
    return count_of(ended, "command") + (parts.empty() ? "" : ": " + join(parts, ", ")) +
           (skipped_ > 0 ? format("; {} skipped as done before", skipped_) : "");
}

} // namespace corral::sweep
