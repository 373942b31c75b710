#include "job/idleness.h"

#include <algorithm>

namespace corral {
namespace {

/// A notebook's kernel or an editor's server, left alone, stays far below these.
constexpr double least_busy_cpus = 0.1;
constexpr double least_bytes_a_second = 256 << 10;

bool was_busy(const Usage& before, const Usage& after, Usec length) {
    const auto part = [&](std::optional<Usec> then, std::optional<Usec> now) {
        return to_seconds(now.value_or(0us) - then.value_or(0us)) / to_seconds(length);
    };
    const auto bytes = [](const Usage& usage) {
        return (usage.io_read.value_or(Bytes(0)) + usage.io_write.value_or(Bytes(0))).count();
    };
    // Only the stall shows what it reads over a network.
    return part(before.cpu(), after.cpu()) >= least_busy_cpus ||
           part(before.io_stall, after.io_stall) >= least_busy_cpus ||
           static_cast<double>(bytes(after) - bytes(before)) >=
               least_bytes_a_second * to_seconds(length);
}

} // namespace

bool Idleness::is_due(Usec window) const {
    return clock_ > judged_ && (!usage_ || clock_ - judged_ >= std::min<Usec>(window / 20, 10s));
}

void Idleness::judge(const Usage& usage, Usec window) {
    if (!usage_)
        clock_ = 0us;
    else if (was_busy(*usage_, usage, clock_ - judged_))
        busy_.emplace_back(judged_, clock_);
    usage_ = usage;
    judged_ = clock_;
    const Usec start = clock_ - window;
    while (!busy_.empty() && busy_.front().second <= start)
        busy_.pop_front();
    Usec busy{};
    for (const auto& [from, until] : busy_)
        busy += until - std::max(from, start);
    if (start < 0us || busy > window / 10)
        idle_since_.reset();
    else if (!idle_since_ && !stirs())
        idle_since_ = start;
}

std::optional<Usec> Idleness::time() const {
    return idle_since_ ? std::optional(judged_ - *idle_since_) : std::nullopt;
}

} // namespace corral
