// A step's tasks: starts each in its own cgroup, signals them, and notes how each ended.
#pragma once

#include "keeper/process/reaper.h"
#include "keeper/process/spawn.h"
#include "keeper/step/environment.h"

#include <set>

namespace corral {

/// The lines with which the stderr of a step's first task starts.
std::string opening_notices(const message::AddStep& step, const Grant& job);

class Ranks {
public:
    /// `exited` hears of each rank that ends, with its wait status.
    Ranks(Spawner& spawner, Reaper& reaper, const Cgroup& cgroup, const message::AddStep& step,
          const message::Go& go, std::function<void(int rank, int status)> exited);

    const Environment& environment() const { return environment_; }
    int started() const { return static_cast<int>(tasks_.size()); }
    bool all_started() const { return tasks_.size() == go_.grant.bindings.size(); }
    bool any_running() const { return running_ > 0; }

    /// `fds` become its descriptors from 0 up; `variables` are added to its environment.
    void start_next(const std::vector<int>& fds, std::vector<std::string> variables = {});
    /// To each task that has started and not ended.
    void signal(const message::Signal& signal);
    void signal(size_t rank, const message::Signal& signal);
    /// Sends SIGHUP to a shell on the step's terminal, which would sit out the grace at its prompt.
    void hang_up_shell() const;
    /// Ends each task whose process group has outlived it, and is now empty.
    void look_at_survivors();

    std::optional<int> killed_for_memory() const;
    /// The highest signal, or else the highest exit code.
    Outcome outcome() const;
    std::vector<TaskRecord> records() const;

private:
    struct Task {
        pid_t pid;
        std::optional<Exit> exit;
    };
    void on_exit(size_t rank, const Exit& exit);
    void report_end(size_t rank);
    std::vector<pid_t> group_of(size_t rank) const;
    std::string banner(size_t rank) const;

    Spawner& spawner_;
    Reaper& reaper_;
    const Cgroup& cgroup_;
    const message::AddStep& step_;
    const message::Go& go_;
    std::function<void(int, int)> exited_;
    Environment environment_;
    BindingRequest binding_;
    std::vector<Task> tasks_;
    int running_ = 0;
    /// Those of the signals sent so far that ask a program to save its work.
    std::set<int> checkpoint_signals_;
    /// The ranks that died of one, as a wrapping shell does, while their programs go on saving.
    std::set<size_t> survived_;
};

} // namespace corral
