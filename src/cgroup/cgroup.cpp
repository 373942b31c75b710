#include "cgroup/cgroup.h"

#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace corral {
namespace {

/// 10 ms, rounded up to the kernel's ticks, with room to spare.
constexpr Usec longest_holding_back = 50ms;

template <class Open>
std::optional<Cgroup> as_cgroup(Open open) {
    try {
        std::optional<Directory> directory = open();
        return directory ? std::optional(Cgroup(std::move(*directory))) : std::nullopt;
    } catch (const Error& error) {
        if (error.error_number() != EACCES)
            throw;
        return std::nullopt;
    }
}

bool has_gone(const Error& error) {
    return error.error_number() == ENOENT || error.error_number() == ENODEV;
}

} // namespace

std::string cgroup_mount() {
    for (std::string path : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"})
        if (access((path + "/cgroup.controllers").c_str(), F_OK) == 0)
            return path;
    fail(ErrorKind::Unsupported,
         "cgroup v2 is not mounted (boot with systemd.unified_cgroup_hierarchy=1)");
}

std::optional<int64_t> to_counter(std::string_view text) {
    const auto value = to_integer<int64_t>(trim(text));
    return value >= 0 ? value : std::nullopt;
}

std::optional<int64_t> find_number(std::string_view lines, std::string_view key) {
    while (!lines.empty()) {
        const auto [line, rest] = cut(lines, '\n');
        if (const auto [name, value] = cut(line, ' '); name == key)
            return to_counter(value);
        lines = rest;
    }
    return std::nullopt;
}

std::optional<Cgroup> Cgroup::open(const std::string& path) {
    return as_cgroup([&] { return Directory::open_if_exists(path); });
}

Cgroup Cgroup::make_child(const std::string& name) const {
    return Cgroup(directory_.make_child(name, 0755));
}

Cgroup Cgroup::make_task(const std::string& name, uid_t user) const {
    Cgroup task = make_child(name);
    if (user == geteuid())
        return task;
    check(fchown(task.files().fd(), user, static_cast<gid_t>(-1)), "cannot give away {}",
          task.files().path());
    return task;
}

std::optional<Cgroup> Cgroup::child(const std::string& name) const {
    return as_cgroup([&] { return directory_.child(name); });
}

bool Cgroup::has_controller(std::string_view name) const {
    const auto available = words(directory_.read("cgroup.controllers").value_or(""));
    return std::find(available.begin(), available.end(), name) != available.end();
}

void Cgroup::delegate(std::initializer_list<std::string_view> controllers) const {
    std::string change;
    for (const std::string& name : words(directory_.read("cgroup.controllers").value_or("")))
        if (std::find(controllers.begin(), controllers.end(), name) != controllers.end())
            change += "+" + name + " ";
    if (!change.empty())
        directory_.write("cgroup.subtree_control", change);
}

std::optional<int64_t> Cgroup::number(const std::string& file) const {
    return to_counter(directory_.read(file).value_or(""));
}

std::optional<int64_t> Cgroup::number(const std::string& file, std::string_view key) const {
    return find_number(directory_.read(file).value_or(""), key);
}

std::vector<pid_t> Cgroup::processes() const {
    std::vector<pid_t> pids;
    // A process in another PID namespace is listed as 0, which kill() would take for our group.
    for (const std::string& word : words(directory_.read("cgroup.procs").value_or("")))
        if (const auto pid = to_integer<pid_t>(word); pid > 0)
            pids.push_back(*pid);
    try {
        for (const std::string& name : directory_.list(Directory::Kind::Folder))
            if (const auto below = child(name))
                for (const pid_t pid : below->processes())
                    pids.push_back(pid);
    } catch (const Error& error) {
        if (error.error_number() != EACCES)
            throw;
    }
    return pids;
}

void Cgroup::signal(int signal) const {
    for (const pid_t pid : processes())
        ::kill(pid, signal);
}

void Cgroup::kill() const {
    try {
        directory_.write("cgroup.kill", "1");
    } catch (const Error& error) {
        if (!has_gone(error))
            throw;
    }
}

CgroupWatch::CgroupWatch(EventLoop& loop, const Cgroup& cgroup, const std::string& file,
                         EventLoop::Callback changed)
    : loop_(loop), changed_(std::move(changed)),
      file_(openat(cgroup.files().fd(), file.c_str(), O_RDONLY | O_CLOEXEC)) {
    look_again_soon();
    if (!acknowledge())
        return;
    watch_ = loop.on_io(file_.get(), EPOLLPRI, [this] {
        if (!acknowledge())
            watch_.reset(); // The file of a removed cgroup polls as ready for ever.
        look_again_soon();
        report();
    });
}

void CgroupWatch::look_again_soon() {
    second_look_ = loop_.after(longest_holding_back, [this] { report(); });
}

void CgroupWatch::report() const {
    const auto changed = changed_; // A copy, since it may destroy this object.
    changed();
}

bool CgroupWatch::acknowledge() const {
    char content[256];
    return pread(file_.get(), content, sizeof content, 0) >= 0;
}

} // namespace corral
