#include "corrald/keepers/memory_watch.h"

#include "cgroup/cgroup.h"
#include "cgroup/usage.h"
#include "job/memory_need.h"

namespace corral {
namespace {

/// Smaller changes are not worth a pass of the scheduler. The system's reserve covers them.
constexpr int64_t memory_grain = 16 << 20;

std::optional<Bytes> memory_that_counts(const Cgroup& slice, const Grant& grant) {
    if (!grant.memory_grows()) {
        const auto memory = read_memory(slice);
        return memory ? std::optional(memory->anonymous) : std::nullopt;
    }
    const auto resident = read_resident_memory(slice);
    return resident && !is_near_limit(*resident, *grant.memory) ? Bytes(0) : resident;
}

} // namespace

void MemoryWatch::follow_jobs() {
    if (core_.queue().runs().empty() || !machine_.hardware().limits_memory)
        timer_.reset();
    else if (!timer_)
        timer_ = loop_.every(1s, [this] { look(); });
}

/// With many jobs, each look goes on from the last.
void MemoryWatch::look() {
    const std::set<Id>& runs = core_.queue().runs();
    const Usec end = monotonic_now() + slice_of_turn;
    for (size_t left = runs.size(); left > 0 && monotonic_now() < end; --left) {
        const auto next = runs.upper_bound(looked_at_last_);
        const Id job = looked_at_last_ = next == runs.end() ? *runs.begin() : *next;
        const auto& grant = core_.queue().find(job)->run->grant;
        const auto slice = grant && (!grant->memory || grant->memory_grows())
                               ? Cgroup::open(job.cgroup(machine_.cgroup_root()))
                               : std::nullopt;
        if (const auto amount = slice ? memory_that_counts(*slice, *grant) : std::nullopt)
            core_.raise(
                jobs::MemoryUsed{job, Bytes(amount->count() / memory_grain * memory_grain)});
    }
}

} // namespace corral
