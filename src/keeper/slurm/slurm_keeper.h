// The life of a step that Slurm launches: its keeper measures it, and outlives slurmstepd.
//
// Tasks that Slurm has put in cgroups of its own stay there; others move into the step's scope.
// Either way they are killed when slurmstepd ends.
#pragma once

#include "base/channel.h"
#include "cgroup/purge.h"
#include "keeper/step/step_brief.h"
#include "keeper/step/usage_probe.h"
#include "protocol/slurm.h"

#include <map>

namespace corral {

class SlurmKeeper {
public:
    SlurmKeeper(StepBrief brief, Fd parent, Fd plugin);

    /// Returns when the step's record is written.
    void run() { loop_.run(); }

private:
    struct Task {
        TaskRecord record;
        std::string cgroup; ///< Empty if Slurm has given it none of its own.
    };

    void on_parent(const Letter& letter);
    void on_plugin(Letter letter);
    /// False if the task or the step has ended already.
    bool take_in(const slurm::TaskForked& task);
    void start(const std::string& slurms_cgroup);
    void note_exit(const slurm::TaskExited& exit);
    void on_stepd_exit();

    /// The tasks are killed unless they are Slurm's to keep.
    void end(std::optional<Cause> cause, bool kill);
    void take_readings();
    void finish();
    void announce(Phase phase, std::string reason = {});

    StepBrief brief_;
    Status& status_;
    EventLoop loop_;
    Channel parent_;
    Fd plugin_socket_;
    std::optional<Channel> plugin_;
    Fd stepd_;
    Watch stepd_watch_;
    Watch terminate_;

    std::optional<Enclosure> enclosure_; ///< Only if the tasks move into corral's scope.
    std::optional<Cgroup> cgroup_;
    std::optional<Purge> purge_;
    std::optional<UsageProbe> probe_;
    std::optional<energy::Account> job_energy_;
    std::map<int, Task> tasks_;
    std::optional<Bytes> max_rss_;
    std::optional<int> first_failed_rank_;
    std::optional<std::string> failure_;
    std::optional<Record> readings_;
    bool ending_ = false;
    std::optional<Cause> cause_;
    Watch unkillable_;
};

/// The cgroup of all of a step's tasks, given that of one of them.
/// Empty if it is in no cgroup of Slurm's.
std::string slurms_step_cgroup(std::string_view cgroup_v2_path);

} // namespace corral
