// The job keeper's hold on one step: briefs its keeper, and ends the step if that keeper dies
// or hangs. kept_life decides; this class raises its events and performs its actions.
#pragma once

#include "base/channel.h"
#include "cgroup/purge.h"
#include "keeper/first_step.h"
#include "keeper/job/job_site.h"
#include "keeper/job/kept_life.h"
#include "keeper/job/step_process.h"
#include "keeper/process/reaper.h"
#include "protocol/messages.h"

namespace corral {

class KeptStep {
public:
    struct Handlers {
        EventLoop::Callback progressed;
        EventLoop::Callback commands_ended;
        EventLoop::Callback first_step_ending;
        std::function<void(energy::Opening, Fd)> metered;
        /// Nothing of the step is left. It may destroy this object.
        std::function<void(const message::Ended&)> ended;
    };
    /// What a go-ahead says, beside the step's own grant.
    struct Surroundings {
        const Grant& job_grant;
        const Identity& user;
        const JobSite& site;
    };

    /// The keeper has had that brief.
    KeptStep(EventLoop& loop, Reaper& reaper, const Paths& paths, StepProcess keeper,
             const message::Brief& brief, Fd client, Handlers handlers);
    KeptStep(const KeptStep&) = delete;
    KeptStep& operator=(const KeptStep&) = delete;

    /// It has no grant until it is admitted.
    Status status;
    const bool detached;
    /// Who has asked for it to be suspended, unless it has been resumed since.
    std::optional<Suspender> suspender;

    void admit(const Grant& grant);
    /// Gives the go-ahead, if the step has been admitted and has not had it.
    void release(const Surroundings& job) { life_.raise(Event::JobRuns, job); }
    void obey(const message::Command& command, Fd attachment = {});
    /// Freezes it for its job, apart from any user's suspension.
    void set_aside(bool aside);
    void tell(const message::DetachedStep& news) { keeper_.send(news); }
    void describe_job(const message::Described& news);
    /// Call it after each round of exits.
    void on_processes_changed();
    /// Whether it is suspended or frozen, or is about to be.
    bool is_paused() const {
        return suspender || status.progress.frozen || status.progress.phase == Phase::Suspended;
    }
    /// The client waits for this to close, so holding it longer holds the client.
    Fd take_client() { return std::move(client_); }

private:
    using Stage = kept_life::Stage;
    using Event = kept_life::Event;
    using Action = kept_life::Action;
    using Detail = std::optional<Surroundings>;

    /// For the events that can end the step, and so destroy this object.
    void raise_and_report(Event event);
    void on_message(Message message);
    void on_progress(Progress progress);
    void watch_for_freeze();
    void look_for_freeze();
    void on_keeper_exit(const Exit& exit);

    void perform(Action action, const Detail& job);
    void raise_after(Usec delay, Event event);
    void kill_keeper();
    void kill_tasks();
    void drain_node();
    void write_lost_record();

    EventLoop& loop_;
    Reaper& reaper_;
    const Paths& paths_;
    Usec kill_wait_;
    Usec unkillable_timeout_;
    std::string scope_;
    Fd client_;
    Handlers handlers_;
    StateMachine<Stage, Event, Action, Detail> life_;
    Channel keeper_;
    message::Ended ended_;
    Watch deadline_;
    Watch youth_;
    std::optional<Cgroup> unit_;
    std::optional<CgroupWatch> unit_events_;
    bool ending_ = false;
    bool is_aside_ = false;

    // Only for a step whose keeper is late, or has died.
    std::string keepers_fate_;
    /// SIGTERM kills a keeper only until it has read its brief, so nothing has run.
    bool was_stopped_blank_ = false;
    std::optional<Cgroup> tasks_;
    std::optional<Purge> purge_;
    Usage last_usage_;
};

} // namespace corral
