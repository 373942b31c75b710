// The flags that ask for resources and set a step up, shared by run, alloc, map and submit.
#pragma once

#include "cli/flags.h"
#include "job/request.h"

namespace corral::cli {

class RequestFlags {
public:
    /// What any job can ask for.
    void add_job_flags(Flags& flags);
    /// What concerns the tasks of one step.
    void add_step_flags(Flags& flags);
    /// The parts of those two that go with a batch script as well.
    void add_resource_flags(Flags& flags);
    void add_task_flags(Flags& flags);

    /// Before parsing: within that job, it appends to its files if the calling step does.
    void inherit_open_mode(const std::string& enclosing_job);
    /// After parsing: adds what the tasks inherit from this process.
    Request finish();

    Request request;
    /// With --immediate=SECONDS, how long it may be pending.
    std::optional<Usec> patience;

private:
    std::string directory_;
    std::string export_ = "ALL";
};

Flags::Setter count_setter(std::optional<int>& target, int least, int most);
/// "N", or "TYPE:N", where any type stands for the node's own.
int parse_gpu_count(std::string_view text);

/// Throws if this process is in a job of a real Slurm's, which a job of corral's would leave.
void refuse_under_slurm(std::string_view advice);

std::string current_directory();

/// Makes it a step of that job, unless the id is empty.
void join_job(Request& request, const std::string& job);

} // namespace corral::cli
