// The daemon's view of one job: its keeper, its units, and the admission of its steps.
#pragma once

#include "base/channel.h"
#include "cgroup/cgroup.h"
#include "corrald/keepers/idle_keepers.h"
#include "corrald/keepers/running_life.h"
#include "corrald/machine.h"
#include "corrald/users/user_directory.h"
#include "protocol/messages.h"
#include "scheduler/step_admission.h"

namespace corral {

/// What all jobs share.
struct JobServices : NodeServices {
    const Machine& machine;
    UserDirectory& users;
    IdleKeepers& idle_keepers;
    /// Of a job or step, from when its keeper has it.
    std::function<void(const Status&)> changed;
    /// Its record can be asked for.
    std::function<void(const Id&, const std::optional<Id>& element_of, State)> ended;
    /// Nothing is left of the job, and it is to be dropped.
    std::function<void(const Id& job)> over;
    /// A keeper may have drained the node, or will not answer after all.
    EventLoop::Callback reconsider;
};

/// Called once the keeper has taken the step; or, with an error, when it has not.
using Acceptance = std::function<void(const Id& step, const Error*)>;

/// Spares are made once launches have paused for this long: making one holds a lock in the kernel
/// that a launch needs, and launches that follow each other closely are quick without one.
inline constexpr Usec spare_delay = 50ms;

class Job : public std::enable_shared_from_this<Job> {
public:
    Job(const JobServices& services, Id id);

    /// A spare: starts the keepers and units of a job that nobody has asked for yet.
    void prepare(const JobPolicy& policy);
    /// Has a blank job's keeper look the user up.
    void expect(uid_t uid);
    /// Lets a spare's keeper exit.
    void discard() { happen(running_life::Event::Discard); }
    /// A new job. It starts its keeper, unless it was a spare.
    void launch(message::Setup setup, Fd client, Acceptance accepted);
    /// A job of an earlier daemon's: asks its keeper about it, or clears up after it. Until the
    /// answer comes, its status is what its marker says.
    void adopt(std::optional<Record> marked);

    /// False from adopt() until the keeper has answered.
    bool known() const {
        return stage_ != running_life::Stage::Asking && stage_ != running_life::Stage::Abandoned;
    }
    /// Whether its status has more than its id.
    bool described() const { return known() || marked_; }
    bool over() const { return stage_ == running_life::Stage::Over; }
    const Id& id() const { return id_; }
    const Status& status() const { return status_; }
    const JobPolicy& policy() const { return policy_; }
    std::string keeper_unit() const { return corral::keeper_unit(keeper_name_); }
    /// For a sweep's command that runs, that sweep.
    const Status* find_step(const Id& id) const;
    std::vector<const Status*> steps() const;
    size_t step_count() const { return steps_.size(); }
    Id next_step_id() const { return id_.step(steps_made_); }

    /// Throws if the step can never fit, or cannot start now and asked to.
    void add_step(message::AddStep step, Fd client, Acceptance accepted);
    /// For a job that has waited in its keeper.
    void admit(const Grant& grant);
    void send(const message::Command& command, Fd attachment = {});
    /// Whether or not it has a keeper, and however far behind that is.
    void tell(const message::Command& command);
    /// Ends the job, or one of its steps.
    void end(const Id& id, const Cause& cause);

private:
    enum class Scope { None, Asked, Made };
    struct Step {
        Status status;
        Acceptance accepted = {};
        Scope scope = Scope::None;
        std::string subject = {}; ///< In its unit's description.
    };

    // The hold on its keeper: job_hold.cpp.
    /// False if the event means nothing now.
    bool happen(running_life::Event event);
    void perform(running_life::Action action);
    void start_keeper();
    void start_array_keeper(const Id& array);
    Fd open_socket();
    systemd::Manager::Done on_keeper_started();
    bool has_array_keeper() const { return keeper_name_ != id_.text(); }
    void find_keeper();
    void connect(Fd socket);
    void hang_up();
    void let_go();
    void stop_units();
    void watch_remains();
    /// Systemd's calls that name this job's units would revive them if the keeper had exited.
    systemd::Manager::Done holding_keeper(systemd::Manager::Done done);
    /// For systemd's answers, which may come after this job has gone.
    systemd::Manager::Done while_alive(systemd::Manager::Done done);

    // Its steps and units: job.cpp.
    systemd::Unit slice();
    void on_prepared(const message::Prepared& spare);
    void on_message(const Message& message);
    void on_snapshot(message::Snapshot snapshot);
    void on_added(const message::Added& added);
    void on_progress(const message::Progressed& news);
    void on_described(const message::Described& news);
    std::string subject_of(const Status& status) const;
    void name_units_soon();
    void name_units();
    void thaw(const Id& step);
    void on_ended(message::Ended ended);
    void report_end(const Id& id, State state) const;

    StepAdmission admit_steps();
    void note_wait(Status& status, const std::string& waits_for);
    Step& begin_step(Status status, Acceptance accepted);
    void limit_slice();
    void make_scope(const Id& id, pid_t keeper);
    void release(const Step& step);

    const JobServices& services_;
    Id id_;
    Status status_;
    bool marked_ = false;
    JobPolicy policy_;
    std::map<Id, Step> steps_;
    int steps_made_ = 0;
    running_life::Stage stage_ = running_life::Stage::New;
    /// The limits of a spare's slice, which it is given once its first step runs.
    std::optional<Grant> late_limits_;
    Watch limits_timer_;
    Scope spare_scope_ = Scope::None; ///< Of the next step.
    Watch spare_timer_;
    std::string subject_; ///< As a step's.
    Watch naming_timer_;
    std::string keeper_name_;
    std::unique_ptr<Channel> keeper_;
    /// Takes its place once the job is over, until systemd has answered those calls.
    std::unique_ptr<Channel> parting_keeper_;
    int calls_under_way_ = 0;
    /// Whether this daemon started the keeper, which is then of this version, and it is willing.
    bool reusable_ = false;
    std::optional<Cgroup> remains_;
    std::optional<CgroupWatch> population_;
};

} // namespace corral
