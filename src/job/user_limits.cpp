#include "job/user_limits.h"

namespace corral {
namespace {

template <class Value>
std::optional<Value> in_force(std::optional<Value> UserLimits::*setting, std::string_view key,
                              const UserLimits& user, const Partition& partition) {
    const std::optional<Value>& own = user.*setting;
    const std::optional<Value>& shared = partition.limits.*setting;
    if (!partition.limits.keys.contains(key))
        return own;
    return user.keys.contains(key) && own && (!shared || own < shared) ? own : shared;
}

} // namespace

JobLimits::JobLimits(const UserLimits& user, const Partition& partition)
    : default_memory_per_cpu(
          in_force(&UserLimits::default_memory_per_cpu, "DefaultMemPerCPU", user, partition)),
      max_time(in_force(&UserLimits::max_time, "MaxTimeSec", user, partition)),
      default_time(in_force(&UserLimits::default_time, "DefaultTimeSec", user, partition)),
      max_pids(in_force(&UserLimits::max_pids_per_job, "MaxPidsPerJob", user, partition)) {
    if (max_time && (!default_time || default_time > max_time))
        default_time = max_time;
}

} // namespace corral
