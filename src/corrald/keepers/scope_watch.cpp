#include "corrald/keepers/scope_watch.h"

#include "base/text.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <climits>

namespace corral {
namespace {

constexpr Usec scope_pause = 20ms;
constexpr int looks_at_scope = 25;
/// The keepers' own looks find what these leave out.
constexpr size_t most_new_scopes = 64;
constexpr int most_ancestors = 32;

/// The job that the process descends from.
std::optional<Id> job_behind(pid_t pid) {
    constexpr std::string_view slice = "/corral.slice/corral-";
    for (int left = most_ancestors; left > 0 && pid > 1; --left) {
        const std::string cgroup = fact_in(format("/proc/{}/cgroup", pid), "0::");
        if (cgroup.starts_with(slice))
            return Id::try_parse(cut(std::string_view(cgroup).substr(slice.size()), '.').first);
        pid = to_integer<pid_t>(fact_in(format("/proc/{}/status", pid), "PPid:")).value_or(0);
    }
    return std::nullopt;
}

} // namespace

ScopeWatch::ScopeWatch(EventLoop& loop, RunningJobs& running)
    : loop_(loop), running_(running), events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
    if (!events_)
        return;
    const std::string top = cgroup_mount();
    folders_[inotify_add_watch(events_.get(), top.c_str(), IN_CREATE)] = top;
    enter(top, "user.slice");
    watch_ = loop.on_io(events_.get(), EPOLLIN, [this] { on_events(); });
}

void ScopeWatch::enter(const std::string& parent, const std::string& name) {
    const std::string path = parent + "/" + name;
    if (name.ends_with(".scope") && parent.find("/user@") != std::string::npos &&
        !running_.all().empty() && new_scopes_.size() < most_new_scopes) {
        new_scopes_[path] = looks_at_scope;
        if (!timer_)
            timer_ = loop_.every(scope_pause, [this] { look_into_new_scopes(); });
    }
    if (path.find("/user.slice") == std::string::npos ||
        !(name.ends_with(".slice") || name.starts_with("user@")))
        return;
    const int number = inotify_add_watch(events_.get(), path.c_str(), IN_CREATE | IN_DELETE);
    if (number < 0)
        return;
    folders_[number] = path;
    for (const std::string& child : names_in(path))
        enter(path, child);
}

void ScopeWatch::on_events() {
    alignas(inotify_event) char buffer[16 * (sizeof(inotify_event) + NAME_MAX + 1)];
    const ssize_t size = read(events_.get(), buffer, sizeof buffer);
    for (ssize_t at = 0; at < size;) {
        const auto& event = *reinterpret_cast<const inotify_event*>(buffer + at);
        at += static_cast<ssize_t>(sizeof event + event.len);
        const auto folder = folders_.find(event.wd);
        if (folder == folders_.end() || event.len == 0)
            continue;
        if ((event.mask & IN_CREATE) != 0) {
            enter(std::string(folder->second), event.name);
            continue;
        }
        // The kernel does not drop the watch of a cgroup that is removed.
        const std::string gone = folder->second + "/" + event.name;
        std::erase_if(folders_, [&](const auto& each) {
            return each.second == gone && (inotify_rm_watch(events_.get(), each.first), true);
        });
    }
}

void ScopeWatch::look_into_new_scopes() {
    for (auto& [path, looks_left] : new_scopes_) {
        const auto scope = Cgroup::open(path);
        const std::vector<pid_t> processes = scope ? scope->processes() : std::vector<pid_t>();
        looks_left = scope && processes.empty() ? looks_left - 1 : 0;
        const std::optional<Id> id = processes.empty() ? std::nullopt : job_behind(processes[0]);
        if (Job* job = id ? running_.find_job(*id) : nullptr)
            job->tell(message::Recapture{*id});
    }
    std::erase_if(new_scopes_, [](const auto& each) { return each.second == 0; });
    if (new_scopes_.empty())
        timer_.reset();
}

} // namespace corral
