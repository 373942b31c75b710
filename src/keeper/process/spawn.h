// Starts a user's process inside a cgroup, with nothing of the keeper's left on it.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"
#include "cgroup/cgroup.h"
#include "keeper/process/inheritance.h"
#include "protocol/messages.h"

namespace corral {

struct Process {
    const std::vector<std::string>& command;
    /// Replaces the context's environment.
    std::vector<char*> environment;
    const Identity& identity;
    const Context& context;
    const Cgroup& cgroup;
    /// Become descriptors 0, 1, 2 and so on. -1 leaves a gap.
    std::vector<int> fds;
    TaskBinding binding = {};
    bool prefer_numa_nodes = false;
    /// Makes its stdin its controlling terminal.
    bool takes_terminal = false;
    /// Written to its stderr just before the command runs.
    std::string banner = {};
    /// If it is set, the process finds its own id in the variable of that name.
    const char* pid_variable = nullptr;
    /// A script that was saved in a form that cannot run is then refused with the cause.
    bool may_be_script = false;
    /// The tasks say what could not be inherited, so a helper need not.
    bool is_helper = false;
};

/// To the process group of one that was spawned, as a terminal would. It must not have been reaped.
void signal_spawned(pid_t pid, int signal);

/// Spawns processes without waiting for them, since changing directory or exec may hang on NFS.
class Spawner {
public:
    /// `failed` gets the reason that a process could not start, with 125, 126 or 127 as outcome.
    Spawner(EventLoop& loop, const Grant& job, std::function<void(Cause)> failed);

    /// The process leads a session of its own. The caller must ignore no signal.
    pid_t spawn(const Process& process);
    /// Spawns no more, and calls back once each process has reached its exec or failed.
    void close(EventLoop::Callback all_started);
    /// Reports the failures so far. Call it before judging a process's exit.
    void collect();

private:
    int oom_score_;
    Rlimits limits_ = own_rlimits();
    std::function<void(Cause)> failed_;
    EventLoop::Callback all_started_;
    Pipe failures_;
    Watch watch_;
};

} // namespace corral
