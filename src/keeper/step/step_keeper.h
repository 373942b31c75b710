// Keeps a step: turns what happens to it into the events of step_life, and performs that machine's
// actions.
#pragma once

#include "base/channel.h"
#include "keeper/countdown.h"
#include "keeper/step/escape_watch.h"
#include "keeper/step/step_life.h"
#include "keeper/step/workload.h"

namespace corral {

class StepKeeper {
public:
    /// `parent` leads to the job keeper. `client` is empty for a step that was started without one.
    StepKeeper(StepBrief brief, Fd parent, Fd client);

    /// Returns when no process of the step is left and its record is written.
    void run();

private:
    using Stage = step_life::Stage;
    using Event = step_life::Event;
    using Action = step_life::Action;

    /// What comes with an event. Each sets only what it has.
    struct Detail {
        Cause cause = {};
        std::optional<int> rank = {}; ///< The one that is to blame.
        bool with_job = false;        ///< The job's other steps are being ended too.
        bool warned = false;          ///< See message::End.
        std::vector<Fd> fds = {};
        RankStart start = {};
        std::optional<message::Go> go = {};
        std::string waits_for = {};
    };

    // What happens to it: step_keeper.cpp.
    void on_message(Message message);
    void obey(const message::Command& command, std::vector<Fd> attachments);
    void on_thaw(Usec frozen);
    void on_client(Packet packet);
    void on_client_gone();
    void signal_tasks(const message::Signal& signal);
    void warn();
    Workload::Handlers workload_handlers();
    void tell_of_failure(int rank, int status);
    void stop_sparing();
    void on_rank_exit(int rank, int status);
    void on_mpi_fault(pmi::Fault fault);
    void on_commands_spooled();
    void on_command_stuck(std::string reason);
    void end(Cause cause, std::optional<int> rank = {});
    Watch raise_after(Usec delay, Event event);
    static bool asks_to_end(const message::Signal& signal);
    Sweep* running_sweep() { return workload_ ? workload_->sweep() : nullptr; }
    bool any_task_started() const { return workload_ && workload_->ranks().started() > 0; }

    // What it does: step_actions.cpp.
    void perform(Action action, Detail& detail);
    void take_go(message::Go go);
    void make_room_for_records() const;
    void launch();
    void start_rank(RankStart start);
    void send_owed_signals();
    void set_suspended(bool suspended);
    void blame_rank(Detail& failure);
    void look_for_oom();
    void look_for_exits();
    void raise_if(bool happened, Event event);
    std::vector<pid_t> leftovers() const;
    void name_leftovers();
    void name_detached_steps();
    void name_escape(const EscapeWatch::Escape& escape);
    void alert(std::string text);
    void remark(std::string text);
    void take_cause(Detail& detail);
    void terminate(const Detail& detail);
    void start_grace();
    void drain_node(std::vector<pid_t> stuck);
    void take_readings();
    void write_record();
    void announce(Phase phase, std::string reason = {});

    StepBrief brief_;
    Status& status_;
    EventLoop loop_;
    StateMachine<Stage, Event, Action, Detail> life_;
    Channel parent_;
    std::optional<PacketWatch> client_;
    int repeated_notices_ = 0;
    Reaper reaper_;
    Watch terminate_;
    Countdown countdown_;

    // What is kept for tasks that have yet to start.
    message::Go go_;
    std::vector<Fd> client_fds_;
    std::map<int, Fd> lent_;
    /// Until every task has reached its program.
    std::optional<std::vector<message::Signal>> owed_signals_{std::in_place};
    std::optional<Event> held_suspension_;
    Fd held_viewer_;
    std::optional<int> throttle_;

    std::optional<Workload> workload_;
    std::optional<EscapeWatch> escapes_;
    Watch grace_;
    Watch last_words_;
    Watch stragglers_;
    int failures_told_ = 0;
    Watch unkillable_;
    std::set<Id> detached_steps_; ///< The job's, if this is its first step.
    std::optional<Cause> cause_;
    /// It is being preempted, and has had its --signal in place of SIGTERM.
    std::optional<Usec> spared_until_;
    Record record_;
};

} // namespace corral
