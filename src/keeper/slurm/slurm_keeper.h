// Keeps a step that Slurm launches: measures it, and outlives slurmstepd. slurm_life decides;
// this class raises its events and performs its actions.
//
// Tasks that Slurm has put in cgroups of its own stay there; others move into the step's scope.
// Either way they are killed when slurmstepd ends.
#pragma once

#include "base/channel.h"
#include "cgroup/purge.h"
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
        std::string placed = {}; ///< The cgroup in which that task was forked.
        slurm::TaskExited exited = {};
    };

    // What happens to it.
    void on_parent(const Letter& letter);
    void on_plugin(Letter letter);
    void on_task_forked(const slurm::TaskForked& forked);
    void on_stepd_exit();

    // What it does.
    void perform(Action action, const Detail& detail);
    void listen();
    void start_measuring(const std::string& placed);
    Task& add_task(const slurm::TaskForked& forked);
    void note_task(const slurm::TaskForked& forked, const std::string& placed);
    void move_task(const slurm::TaskForked& forked);
    void report_start() const;
    void note_exit(const slurm::TaskExited& exit);
    bool all_exited() const;
    void report_stepd_death() const;
    void kill_tasks();
    void take_readings();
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
    std::optional<Cause> cause_;
    Watch unkillable_;
};

/// The cgroup of all of a step's tasks, given that of one of them.
/// Empty if it is in no cgroup of Slurm's.
std::string slurms_step_cgroup(std::string_view cgroup_v2_path);

} // namespace corral
