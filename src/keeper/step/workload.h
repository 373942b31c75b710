// All that runs for a step, and the cgroups around it: tasks, helpers and a sweep's commands.
// It decides nothing about the step's life.
#pragma once

#include "keeper/step/helper_link.h"
#include "keeper/step/mpi_link.h"
#include "keeper/step/ranks.h"
#include "keeper/step/sweep.h"
#include "keeper/step/usage_probe.h"

namespace corral {

/// What a task starts with. The descriptors last only as long as the call that gives them.
struct RankStart {
    std::vector<int> fds;
    std::vector<std::string> variables;
};

class Workload {
public:
    struct Handlers {
        std::function<void(RankStart)> rank_ready;
        /// Every task has reached its program, or has failed to.
        EventLoop::Callback all_started;
        std::function<void(int rank, int status)> rank_exited;
        EventLoop::Callback processes_changed;
        EventLoop::Callback memory_changed;
        EventLoop::Callback commands_spooled;
        std::function<void(std::string)> command_stuck;
        std::function<void(pmi::Fault)> mpi_failed;
        EventLoop::Callback mpi_late;
        /// A helper is still there, long after it was killed.
        EventLoop::Callback helpers_stuck;
        std::function<void(Cause)> failed;
    };

    /// Makes the cgroups and sets their limits, or throws. No process starts yet.
    Workload(EventLoop& loop, Reaper& reaper, StepBrief& brief, const message::Go& go,
             Handlers handlers);

    const Ranks& ranks() const { return *ranks_; }
    std::vector<std::string> output_files() const { return plan_.output_files(); }

    /// Leads to `rank_ready` for each task. The client has sent its stdin, stdout and stderr; or a
    /// socket for the terminal; or nothing. It may have lent further descriptors, by number.
    void launch(std::vector<Fd> from_client, std::map<int, Fd> lent);
    /// Each of the signals is sent to it at once.
    void start_rank(RankStart start, const std::vector<message::Signal>& signals);
    void signal(const message::Signal& signal);
    void set_frozen(bool frozen);
    /// Null unless it is one.
    Sweep* sweep() { return sweep_ ? &*sweep_ : nullptr; }
    /// Only for a sweep.
    void describe_commands(Progress& progress);
    void attach(Fd viewer) const;
    /// For the end of the step's log, if it has one.
    void remark(const Remark& remark) const;

    /// The commands of a sweep that end from now on have ended for this cause.
    void start_no_more(const Cause& cause);
    /// `with_job` if the job's other steps are being ended too.
    void terminate(bool with_job) const;
    void kill_tasks();
    void kill_helper();
    void kill_all_helpers();
    /// No task is left: the helpers finish their work, and exit.
    void dismiss_helpers();

    /// Looks first at the tasks that their process groups stand in for.
    bool any_task_running();
    const Cgroup& tasks() const { return cgroups_.tasks(); }
    bool tasks_populated() const { return cgroups_.tasks().populated(); }
    bool helpers_running() const { return (helper_ && helper_->running()) || mpi_->running(); }
    std::vector<pid_t> task_processes() const { return cgroups_.tasks().processes(); }
    std::vector<pid_t> helper_processes() const { return cgroups_.helper().processes(); }
    /// The cause, and the rank if it is known, once the kernel has killed a task for its memory.
    std::optional<std::pair<Cause, std::optional<int>>> memory_kill() const;
    /// Once the cgroup is empty.
    void take_readings(Record& record);

private:
    void start_helper();
    RankStart direct_streams() const;
    void on_rank_exit(int rank, int status);

    EventLoop& loop_;
    Reaper& reaper_;
    const StepBrief& brief_;
    const message::Go& go_;
    Handlers handlers_;
    Spawner spawner_;
    CgroupTree cgroups_;
    StreamPlan plan_;
    std::vector<Fd> client_fds_; ///< Until the tasks have them.
    std::map<int, Fd> lent_;     ///< Likewise.
    Fd null_ = open_null();

    std::optional<CgroupWatch> population_;
    std::optional<CgroupWatch> memory_events_;
    std::optional<UsageProbe> probe_;
    std::optional<MpiLink> mpi_;
    std::optional<Ranks> ranks_;
    std::optional<HelperLink> helper_;
    std::optional<Sweep> sweep_;
    Watch next_rank_;
    Watch helpers_death_;
};

} // namespace corral
