#include "keeper/step/escape_watch.h"

#include "base/error.h"
#include "base/text.h"
#include "keeper/step/process_facts.h"

#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

constexpr Usec shortest_escape_pause = 50ms;
constexpr Usec longest_escape_pause = 32s;
/// So that tasks which keep forking cannot keep their keeper busy.
constexpr size_t most_descendants = 4096;

std::string cgroup_of_process(pid_t pid) {
    return fact_in(format("/proc/{}/cgroup", pid), "0::");
}

/// They check that they are in the snap's scope, and would put its device filter on any other.
bool is_starting_snap(pid_t pid) {
    const std::string name = text_in(format("/proc/{}/comm", pid));
    return name == "snap" || name == "snap-confine" || name == "snap-update-ns";
}

} // namespace

EscapeWatch::EscapeWatch(EventLoop& loop, const Cgroup& tasks, uid_t user, Handler found)
    : loop_(loop), tasks_(tasks), user_(user), found_(std::move(found)),
      timer_(loop.after(pause_, [this] { look(); })) {}

void EscapeWatch::look_now() {
    pause_ = shortest_escape_pause;
    look();
}

/// podman finds a container by its cgroup, and what root has moved is meant to be elsewhere.
std::optional<bool> EscapeWatch::bring_back(pid_t pid, const std::string& from,
                                            const std::string& home) const {
    if (from.find(format("/user@{}.service/", user_)) == std::string::npos ||
        from.find("/libpod-") != std::string::npos || from.find("/podman-") != std::string::npos)
        return false;
    if (is_starting_snap(pid))
        return std::nullopt;
    try {
        tasks_.files().write(home + "/cgroup.procs", std::to_string(pid));
        return true;
    } catch (const Error& error) {
        return error.error_number() == ESRCH ? std::nullopt : std::optional(false);
    }
}

void EscapeWatch::look() {
    const std::string own = cgroup_of_process(getpid());
    const std::string scope = own.substr(0, own.rfind('/') + 1);
    const std::string tasks = scope + "tasks/";
    // Each with the cgroup below tasks/ of its nearest ancestor that is still there.
    std::vector<std::pair<pid_t, std::string>> descendants;
    const auto add_children = [&](pid_t parent, const std::string& home) {
        for (const pid_t child : children_of_process(parent))
            descendants.emplace_back(child, home);
    };
    add_children(getpid(), "0");
    for (size_t next = 0; next < std::min(descendants.size(), most_descendants); ++next) {
        auto [pid, home] = descendants[next];
        const std::string cgroup = cgroup_of_process(pid);
        const std::string unit = cgroup.substr(cgroup.rfind('/') + 1);
        if (cgroup.starts_with(tasks))
            home = cgroup.substr(tasks.size());
        // podman parks a process there that does nothing but hold the user's namespace open.
        if (!cgroup.empty() && !cgroup.starts_with(scope) && !unit.starts_with("podman-pause"))
            if (const auto is_back = bring_back(pid, cgroup, home);
                is_back && told_.insert(*is_back).second)
                found_({pid, unit, *is_back});
        add_children(pid, home);
    }
    pause_ = std::min(2 * pause_, longest_escape_pause);
    timer_ = loop_.after(pause_, [this] { look(); });
}

} // namespace corral
