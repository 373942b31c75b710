// The environment of a step's tasks: the caller's, and what corral adds to it.
#pragma once

#include "protocol/messages.h"

namespace corral {

/// NAME=value for the runtimes that must be told which of the job's GPUs are the step's.
std::vector<std::string> gpu_variables(const Grant& step, const Grant& job);

class Environment {
public:
    /// `go` must outlive it.
    Environment(const message::AddStep& step, const message::Go& go);

    std::optional<std::string> get(const std::string& name) const;
    /// NAME=value for what differs between its tasks, or between a sweep's slots.
    std::vector<std::string> of_rank(size_t rank) const;
    /// The name under which a task is to find its own process id, or null.
    const char* pid_variable() const { return has_slurms_ ? "SLURM_TASK_PID" : nullptr; }
    /// For execve: all of it, with the NAME=value `additions` in place of any of the same name.
    /// Both must outlive the result.
    std::vector<char*> with(const std::vector<std::string>& additions) const;

private:
    void set_login(const Identity& user);
    void set_threads(std::optional<int> cpus_per_task);
    void set_gpus();
    void set_slurms(const message::AddStep& step);
    void set_default(const std::string& name, const std::string& value);

    std::vector<std::string> variables_;
    const message::Go& go_;
    GpuBind gpu_bind_;
    bool has_slurms_ = false;
};

} // namespace corral
