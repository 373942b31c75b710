// One cgroup v2 directory: its processes, its children and its control files.
#pragma once

#include "base/directory.h"
#include "base/event_loop.h"

namespace corral {

/// Where the v2 hierarchy is mounted. Throws if it is not.
std::string cgroup_mount();

/// A cgroup can be removed at any moment. One that has gone reads as empty, and so does a task's
/// whose user has closed it to a sandboxed daemon.
class Cgroup {
public:
    explicit Cgroup(Directory directory) : directory_(std::move(directory)) {}
    static std::optional<Cgroup> open(const std::string& path);

    const Directory& files() const { return directory_; }
    Cgroup make_child(const std::string& name) const;
    /// The directory is the user's, but none of its files. podman moves itself to the user's
    /// systemd from any cgroup that the user does not own.
    Cgroup make_task(const std::string& name, uid_t user) const;
    std::optional<Cgroup> child(const std::string& name) const;

    bool has_controller(std::string_view name) const;
    /// Hands those of the controllers that this cgroup has on to its children.
    void delegate(std::initializer_list<std::string_view> controllers) const;

    /// The whole content of a file as a number; nothing if it is missing or holds anything else.
    std::optional<int64_t> number(const std::string& file) const;
    /// The number after the key, in a file of "key value" lines.
    std::optional<int64_t> number(const std::string& file, std::string_view key) const;

    // Each of these covers the whole subtree.
    bool populated() const { return number("cgroup.events", "populated") == 1; }
    std::vector<pid_t> processes() const;
    void signal(int signal) const;
    void kill() const;
    void freeze(bool frozen) const { directory_.write("cgroup.freeze", frozen ? "1" : "0"); }

private:
    Directory directory_;
};

/// Null unless the text is a number, and none below 0.
std::optional<int64_t> to_counter(std::string_view text);
std::optional<int64_t> find_number(std::string_view lines, std::string_view key);

/// Calls back when an events file may have changed, at times needlessly.
///
/// The kernel holds back a notice that follows another within about 10 ms, and drops it if the
/// cgroup is removed meanwhile, as systemd and Slurm do once it is empty. Removal wakes nobody. So
/// this calls back once more soon after its start and after each notice, which covers every change
/// that could be held back.
class CgroupWatch {
public:
    CgroupWatch(EventLoop& loop, const Cgroup& cgroup, const std::string& file,
                EventLoop::Callback changed);
    CgroupWatch(const CgroupWatch&) = delete;
    CgroupWatch& operator=(const CgroupWatch&) = delete;

private:
    bool acknowledge() const;
    void look_again_soon();
    void report() const;

    EventLoop& loop_;
    EventLoop::Callback changed_;
    Fd file_;
    Watch watch_;
    Watch second_look_;
};

} // namespace corral
