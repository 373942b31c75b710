// The part of a job keeper that follows a job of Slurm's: what it is, when it is over, and why.
// allocation_life decides; this class raises its events and performs its actions.
#pragma once

#include "keeper/slurm/allocation_life.h"
#include "keeper/slurm/controller.h"
#include "keeper/slurm/job_energy.h"
#include "keeper/slurm/job_facts.h"
#include "keeper/slurm/job_figures.h"
#include "protocol/messages.h"

namespace corral {

class SlurmAllocation {
public:
    struct Handlers {
        EventLoop::Callback changed; ///< The job's status has.
        EventLoop::Callback closing; ///< It takes no more steps.
        std::function<void(const Cause&)> over;
    };

    /// It keeps `job` up to date. `slice` is that job's cgroup.
    SlurmAllocation(EventLoop& loop, Reaper& reaper, const Paths& paths, Status& job,
                    const message::AddStep& first, const std::string& slice, Charging charging,
                    Handlers handlers);
    SlurmAllocation(const SlurmAllocation&) = delete;
    SlurmAllocation& operator=(const SlurmAllocation&) = delete;
    ~SlurmAllocation();

    bool takes_steps() const { return static_cast<bool>(listener_); }
    /// Before the step has its marker: the job and the step learn from each other.
    void describe(message::AddStep& step);
    void on_step_added(const Record& step);
    void on_step_metered(const Record& step, energy::Opening opening, Fd slurm);
    void on_step_end(const Record& step);
    void end(const Cause& cause) { life_.raise(Event::End, cause); }

    /// Once it is over, and its steps have ended.
    Record record() const;

private:
    using Stage = allocation_life::Stage;
    using Event = allocation_life::Event;
    using Action = allocation_life::Action;

    void accept_epilog();
    void on_answer(const slurm::Answer* answer, const std::string& failure);
    void give_up(const std::string& failure);
    void note_missed_start(const slurm::Answer& answer);
    void note_missed_epilog() const;
    std::optional<Usage> read_shared_usage() const;
    void spread_news();

    void perform(Action action, const Cause& cause);
    void plan_question(Usec delay);
    Usec idle_delay() const;
    void take_no_more_steps();
    void stop_clock();

    EventLoop& loop_;
    const Paths& paths_;
    Status& job_;
    std::string slice_;
    /// Whether the tasks are in that slice, rather than in cgroups of Slurm's.
    bool holds_tasks_ = false;
    Charging charging_;
    Handlers handlers_;
    StateMachine<Stage, Event, Action, Cause> life_;
    SlurmJobFacts facts_;
    SlurmJobFigures figures_;
    SlurmController controller_;
    SlurmJobEnergy energy_;

    std::string socket_path_;
    Fd listener_;
    Watch listening_;
    std::optional<Channel> epilog_;
    Usec listening_since_ = wall_now();
    Watch question_;
    Usec delay_{};
    int failures_ = 0;
    bool end_is_near_ = false;

    int steps_ = 0;
    std::optional<Usec> first_start_;
    Usec last_end_{};
    /// Of the step that says most about the job, in case slurmctld says nothing.
    std::optional<Record> telling_step_;
    Cause cause_;
};

} // namespace corral
