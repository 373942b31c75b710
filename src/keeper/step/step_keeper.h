// A step's life, from its fork to its record: the one state machine.
#pragma once

#include "base/channel.h"
#include "keeper/countdown.h"
#include "keeper/step/helper_link.h"
#include "keeper/step/mpi_link.h"
#include "keeper/step/ranks.h"
#include "keeper/step/sweep.h"
#include "keeper/step/usage_probe.h"
#include "spool/spool.h"

namespace corral {

class StepKeeper {
public:
    /// `parent` leads to the job keeper. `client` is empty for a step that was started without one.
    StepKeeper(StepBrief brief, Fd parent, Fd client);

    /// Returns when no process of the step is left and its record is written.
    void run();

private:
    enum class Stage {
        Waiting,  ///< For the go-ahead, and for the client's descriptors.
        Running,  ///< From the first spawn on.
        Stopping, ///< SIGTERM has been sent, and the grace runs.
        Killing,  ///< SIGKILL has been sent; until the cgroup is empty.
        Flushing, ///< The counters are read; the helper passes on the last output.
        Done,
    };

    // What happens to it.
    void on_letter(Letter letter);
    void obey(const message::Command& command, Fd attachment);
    void on_client(Packet packet);
    void on_rank_exit(int rank, int status);
    void on_mpi_fault(pmi::Fault fault);
    void check_memory();

    // What it does, in order.
    void start_if_ready();
    void start_helper(const StreamPlan& plan);
    void start_ranks(const StreamPlan& plan);
    void start_rank(std::vector<int> fds, std::vector<std::string> variables);
    void signal_tasks(int signal);
    void set_suspended(bool suspended);
    void attach(Fd viewer);
    void end(Cause cause);
    void kill_tasks();
    void settle();
    void report_unkillable();
    void take_readings();
    void finish();

    bool any_task_started() const { return ranks_ && ranks_->started() > 0; }
    void announce(Phase phase, std::string reason = {});

    StepBrief brief_;
    Status& status_;
    EventLoop loop_;
    Channel parent_;
    std::optional<PacketWatch> client_;
    Reaper reaper_;
    Watch terminate_;
    Countdown countdown_;
    Spawner spawner_;

    Stage stage_ = Stage::Waiting;
    std::optional<message::Go> go_;
    /// The client's descriptors, from when it has sent them until the tasks have them.
    std::optional<std::vector<Fd>> client_fds_;
    int repeated_notices_ = 0;
    std::optional<Cause> cause_;
    Record record_;

    // What was asked for tasks that had yet to start.
    std::vector<int> owed_signals_;
    bool starts_suspended_ = false;
    Fd early_viewer_;

    std::optional<Enclosure> enclosure_;
    std::optional<CgroupWatch> population_;
    std::optional<CgroupWatch> memory_events_;
    std::optional<UsageProbe> probe_;
    std::optional<MpiLink> mpi_;
    std::optional<Ranks> ranks_;
    std::optional<HelperLink> helper_;
    std::optional<Sweep> sweep_;
    Watch next_rank_;
    Watch grace_;
    Watch unkillable_;
};

} // namespace corral
