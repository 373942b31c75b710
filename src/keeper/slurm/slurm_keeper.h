// Keeps a step that Slurm launches: measures it, and outlives slurmstepd. slurm_life decides;
// this class raises its events and performs its actions.
//
// Tasks that Slurm has put in cgroups of its own stay there; others move into the step's scope.
// Either way they are killed when slurmstepd ends.
#pragma once

#include "base/channel.h"
#include "cgroup/purge.h"
#include "keeper/slurm/job_log.h"
#include "keeper/slurm/placement.h"
#include "keeper/slurm/slurm_life.h"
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

    using Stage = slurm_life::Stage;
    using Event = slurm_life::Event;
    using Action = slurm_life::Action;

    /// What comes with an event. Each sets only what it has.
    struct Detail {
        Cause cause = {};
        slurm::TaskForked forked = {};
        Placement placed = {}; ///< Of that task.
        slurm::TaskExited exited = {};
    };

    /// It has no task: it holds what pam_slurm_adopt takes in.
    bool is_extern() const { return status_.record.slurm_step_id == "extern"; }

    // What happens to it.
    void on_parent(const Message& message);
    void on_plugin(Message message);
    void on_task_forked(const slurm::TaskForked& forked, const Fd& pidfd);
    void on_stepd_exit();

    // What it does.
    void perform(Action action, const Detail& detail);
    void listen();
    void start_clock(const slurm::TaskForked& first);
    void start_measuring(const slurm::TaskForked& first);
    Task& add_task(const slurm::TaskForked& forked, const CpuSet& cpus);
    void note_task(const slurm::TaskForked& forked, const Placement& placed);
    void move_task(const slurm::TaskForked& forked, const Placement& placed);
    void report_start() const;
    void note_exit(const slurm::TaskExited& exit);
    bool all_exited() const;
    void report_stepd_death() const;
    void tell_slurm() const;
    void kill_tasks();
    void take_readings();
    void judge(Record& record) const;
    void write_record();
    void announce(Phase phase, std::string reason = {});

    StepBrief brief_;
    Status& status_;
    EventLoop loop_;
    StateMachine<Stage, Event, Action, Detail> life_;
    Channel parent_;
    Fd plugin_socket_;
    std::optional<Channel> plugin_;
    Fd stepd_;
    Fd energy_socket_; ///< Until the job keeper has it.
    JobLog log_;
    Watch stepd_watch_;
    Watch terminate_;

    std::optional<CgroupTree> cgroups_; ///< Only if the tasks move into corral's scope.
    std::optional<Cgroup> cgroup_;
    std::optional<Purge> purge_;
    std::optional<UsageProbe> probe_;
    std::map<int, Task> tasks_;
    std::optional<Bytes> max_rss_;
    std::optional<Usec> last_exit_; ///< Monotonic.
    std::optional<int> first_failed_rank_;
    std::optional<std::string> failure_;
    std::optional<Record> readings_;
    std::optional<Cause> cause_;
    Watch unkillable_;
};

} // namespace corral
