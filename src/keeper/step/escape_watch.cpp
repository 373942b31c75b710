#include "keeper/step/escape_watch.h"

#include "base/directory.h"
#include "base/format.h"
#include "keeper/step/process_facts.h"

#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

constexpr Usec longest_escape_pause = 32s;
/// So that tasks which keep forking cannot keep their keeper busy.
constexpr size_t most_descendants = 4096;

std::string cgroup_of_process(pid_t pid) {
    return fact_in(format("/proc/{}/cgroup", pid), "0::");
}

} // namespace

EscapeWatch::EscapeWatch(EventLoop& loop, Handler found)
    : loop_(loop), found_(std::move(found)), timer_(loop.after(pause_, [this] { look(); })) {}

void EscapeWatch::look() {
    const std::string own = cgroup_of_process(getpid());
    const std::string scope = own.substr(0, own.rfind('/') + 1);
    std::vector<pid_t> descendants = children_of_process(getpid());
    for (size_t next = 0; next < std::min(descendants.size(), most_descendants); ++next) {
        const pid_t pid = descendants[next];
        const std::string cgroup = cgroup_of_process(pid);
        const std::string unit = cgroup.substr(cgroup.rfind('/') + 1);
        // podman parks a process there that does nothing but hold the user's namespace open.
        if (!cgroup.empty() && !cgroup.starts_with(scope) && !unit.starts_with("podman-pause"))
            return found_(pid, unit);
        std::ranges::copy(children_of_process(pid), std::back_inserter(descendants));
    }
    pause_ = std::min(2 * pause_, longest_escape_pause);
    timer_ = loop_.after(pause_, [this] { look(); });
}

} // namespace corral
