#include "keeper/slurm/placement.h"

#include "base/error.h"
#include "base/text.h"
#include "keeper/step/process_facts.h"

#include <poll.h>

#include <deque>

namespace corral {
namespace {

/// So that a task which keeps forking cannot keep its keeper busy.
constexpr int most_moved = 65'536;

} // namespace

std::optional<Placement> locate(const Fd& pidfd) {
    // The kernel gives the number that it has here, in whatever namespace slurmstepd may be.
    const pid_t pid =
        to_integer<pid_t>(fact_in(format("/proc/self/fdinfo/{}", pidfd.get()), "Pid:")).value_or(0);
    Placement placement{
        pid, fact_in(format("/proc/{}/cgroup", pid), "0::"),
        CpuSet::parse(fact_in(format("/proc/{}/status", pid), "Cpus_allowed_list:"))};
    // Last, since only a process that is still alive vouches for what was read under its number.
    pollfd exited{pidfd.get(), POLLIN, 0};
    if (placement.cgroup.empty() || poll(&exited, 1, 0) > 0)
        return std::nullopt;
    return placement;
}

std::string slurms_step_cgroup(std::string_view cgroup_v2_path) {
    const size_t step = cgroup_v2_path.find("/step_");
    const size_t end = cgroup_v2_path.find('/', step + 1);
    if (step == std::string_view::npos || end == std::string_view::npos)
        return {};
    const std::string_view part = cut(cgroup_v2_path.substr(end + 1), '/').first;
    return part == "user" || part == "slurm" ? std::string(cgroup_v2_path.substr(0, end)) + "/user"
                                             : "";
}

void move_process(pid_t pid, const Cgroup& destination) {
    try {
        destination.files().write("cgroup.procs", std::to_string(pid));
    } catch (const Error& error) {
        if (error.error_number() != ESRCH)
            throw;
    }
}

void move_descendants(pid_t pid, const Cgroup& destination) {
    // A parent goes first, so that what it forks from then on needs no moving.
    std::deque<pid_t> parents{pid};
    for (int moved = 0; !parents.empty() && moved < most_moved; parents.pop_front()) {
        for (const pid_t child : children_of_process(parents.front())) {
            move_process(child, destination);
            parents.push_back(child);
            ++moved;
        }
    }
}

} // namespace corral
