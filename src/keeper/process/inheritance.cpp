#include "keeper/process/inheritance.h"

#include "base/error.h"
#include "base/io_priority.h"
#include "job/limit_names.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

std::string not_passed_on(std::string_view what) {
    return format("corral: cannot pass on your {}: {}\n", what, describe_errno(errno));
}

std::string raise_hard_limits(const std::vector<int64_t>& wanted, Rlimits& limits) {
    std::string notices;
    for (size_t resource = 0; resource < std::min(wanted.size() / 2, limits.size()); ++resource) {
        rlimit& own = limits[resource];
        const rlimit raised{own.rlim_cur, static_cast<rlim_t>(wanted[2 * resource + 1])};
        if (raised.rlim_max <= own.rlim_max)
            continue;
        if (setrlimit(static_cast<int>(resource), &raised) == 0)
            own = raised;
        else if (static_cast<rlim_t>(wanted[2 * resource]) > own.rlim_max)
            notices += not_passed_on(
                format("{} limit, which stays at {}", limit_names.at(resource), own.rlim_max));
    }
    return notices;
}

std::string take_priorities(const Caller& caller) {
    std::string notices;
    if (setpriority(PRIO_PROCESS, 0, caller.nice) < 0)
        notices += not_passed_on(format("niceness of {}", caller.nice));
    // A real-time task could starve the keeper that is to end it.
    const int policy = caller.scheduling_policy & ~SCHED_RESET_ON_FORK;
    const sched_param no_priority{};
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        notices += "corral: a real-time priority is not passed on (put chrt in the command)\n";
    else if ((policy == SCHED_BATCH || policy == SCHED_IDLE) &&
             sched_setscheduler(0, policy, &no_priority) < 0)
        notices += not_passed_on("scheduling policy");
    if (caller.io_priority > 0 && !set_own_io_priority(caller.io_priority))
        notices += not_passed_on("I/O priority");
    return notices;
}

} // namespace

Rlimits own_rlimits() {
    Rlimits limits{};
    for (size_t resource = 0; resource < limits.size(); ++resource)
        getrlimit(static_cast<int>(resource), &limits[resource]);
    return limits;
}

gid_t group_for(const Identity& user, const Context& context) {
    const auto& caller = context.caller;
    const bool allowed =
        caller && (user.uid == 0 || std::ranges::count(user.groups, caller->group) > 0);
    return allowed ? caller->group : user.gid;
}

std::string inherit_as_root(const Identity& user, const Context& context, Rlimits& own) {
    if (!context.caller)
        return {};
    std::string notices =
        raise_hard_limits(context.rlimits, own) + take_priorities(*context.caller);
    if (const gid_t given = geteuid() == 0 ? group_for(user, context) : getgid();
        given != context.caller->group)
        notices += format(
            "corral: this runs in group {}, since {}\n", given,
            geteuid() == 0 ? format("{} is no member of group {}", user.name, context.caller->group)
                           : "session mode cannot change it");
    return notices;
}

/// None goes above the hard limit that the process has by now.
void set_rlimits(const std::vector<int64_t>& wanted, const Rlimits& own) {
    for (size_t resource = 0; resource < RLIM_NLIMITS; ++resource) {
        const rlimit& before = own[resource];
        rlimit limit = before;
        if (2 * resource < wanted.size()) {
            limit.rlim_max =
                std::min(limit.rlim_max, static_cast<rlim_t>(wanted[2 * resource + 1]));
            limit.rlim_cur = static_cast<rlim_t>(wanted[2 * resource]);
        } else if (resource == RLIMIT_NOFILE || resource == RLIMIT_CORE) {
            limit.rlim_cur = resource == RLIMIT_NOFILE ? 1024 : 0; // Keepers raise their own.
        }
        limit.rlim_cur = std::min(limit.rlim_cur, limit.rlim_max);
        if (limit.rlim_cur != before.rlim_cur || limit.rlim_max != before.rlim_max)
            check(setrlimit(static_cast<int>(resource), &limit), "cannot set resource limit {}",
                  resource);
    }
}

} // namespace corral
