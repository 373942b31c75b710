// The flags that ask for resources and set a step up, shared by run, alloc, map and submit.
#pragma once

#include "cli/run/exports.h"
#include "cli/run/size_flags.h"

#include <set>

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
    /// The part of the last that a sweep has too.
    void add_label_flags(Flags& flags);

    /// Before parsing: within that job, it appends to its files if the calling step does.
    void inherit_open_mode(const std::string& enclosing_job);
    /// Runs something that sets flags. The ways to ask for memory exclude each other, so one that
    /// it sets replaces any earlier, and `unenforced` then says whether a mere reservation will do.
    void override_memory(const std::function<void()>& set, bool unenforced);
    /// After parsing: adds what the tasks inherit from this process.
    Request finish();
    /// In its place, for a request that has inherited from an earlier process, and keeps that.
    Request finish_again();

    Request request;
    Exports exports;
    /// With --immediate=SECONDS, how long it may be pending.
    std::optional<Usec> patience;
    bool test_only = false;
    /// The resources whose soft limits the tasks do not inherit. They have the hard ones.
    std::set<int> unpassed_limits;

private:
    void add_mail_flags(Flags& flags);
    /// With the variables that --export chooses from.
    void set_folder_and_environment(const std::vector<std::string>& own);

    SizeFlags sizes_;
    std::string directory_;
};

/// Throws if this process is in a job of a real Slurm's, which a job of corral's would leave.
void refuse_under_slurm(std::string_view advice);

std::string current_directory();

/// Makes it a step of that job, unless the id is empty.
void join_job(Request& request, const std::string& job);

} // namespace corral::cli
