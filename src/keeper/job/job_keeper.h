// Keeps a job: turns what happens to it into the events of job_life, and performs that machine's
// actions. It needs no daemon to run.
#pragma once

#include "energy/account.h"
#include "keeper/countdown.h"
#include "keeper/gpu_probe.h"
#include "keeper/job/daemon_link.h"
#include "keeper/job/identities.h"
#include "keeper/job/job_life.h"
#include "keeper/job/job_site.h"
#include "keeper/job/job_totals.h"
#include "keeper/job/keeper_supply.h"
#include "keeper/job/kept_step.h"
#include "keeper/job/parking.h"
#include "keeper/slurm/allocation.h"

#include <map>
#include <set>

namespace corral {

class JobKeeper {
public:
    /// The daemon made `listener`, and connected to it, before this process was started.
    JobKeeper(const Paths& paths, std::string name, Fd listener);

    /// Returns when the job has ended. True if this process may keep another.
    bool run();

private:
    using Stage = job_life::Stage;
    using Event = job_life::Event;
    using Action = job_life::Action;

    // What happens to it: job_keeper.cpp.
    message::Snapshot snapshot() const;
    void on_message(Message message);
    void on_message_while_blank(Message message);
    void expect(uid_t uid);
    void set_up(message::Setup setup, Fd client);
    void follow_slurm(const message::AddStep& first);
    void add_step(message::AddStep step, Fd client);
    void keep_step(message::AddStep step, Fd client, bool durably);
    void look_up_user_of(const Id& step);
    void admit(const message::Admit& admit);
    void obey(const message::Command& command, Fd attachment = {});
    void cancel(const Id& id, uid_t by);
    void signal_step(KeptStep& step, message::Signal signal) const;
    bool warn();
    void stand_aside(const message::StandAside& order);
    void tell_first_step_of(const KeptStep& step, bool alive);
    void end_with_first_step();
    void cut_grace_short();
    void on_reaped();
    void note_pause(const KeptStep& step);
    void on_step_progress(const Id& id);
    void on_step_end(const message::Ended& ended);

    // What it does: job_actions.cpp.
    void perform(Action action, const Cause& cause);
    void make_site();
    void run_prolog();
    void start_clock();
    void follow_gpus();
    void release_steps();
    bool all_suspended() const;
    void set_suspended(bool suspended);
    void note_suspender();
    void end_steps(const Cause& cause);
    void add_up();
    Record own_record();
    void run_epilog();
    void write_record();
    void await_farewell();
    void announce(Phase phase, std::string reason = {});

    const Paths& paths_;
    std::string name_;
    /// Only an array's keeper does, and only until systemd stops it.
    bool may_serve_again_;
    EventLoop loop_;
    StateMachine<Stage, Event, Action, Cause> life_;
    Reaper reaper_;
    Watch terminate_;
    DaemonLink daemon_;
    Watch farewell_;

    Status job_;
    JobPolicy policy_;
    Warning warning_;
    std::string cgroup_root_;
    /// Whether the job's slice has its limits. It is only kept for the next daemon.
    bool limited_ = true;
    bool awaits_slice_ = false;
    Fd script_; ///< Of a batch job, until its copy is made.

    std::optional<Countdown> countdown_;
    std::optional<JobSite> site_;
    std::optional<energy::Account> energy_;
    std::optional<GpuProbe> gpus_;
    Identities identities_{loop_, reaper_};
    Watch expectation_;
    std::unique_ptr<TimedChild> hastening_;
    std::optional<Parking> parking_;
    /// It is paused while the job stands aside.
    Stopwatch aside_;
    /// It is being preempted, and its steps have had no SIGTERM.
    bool is_warned_ = false;
    std::map<Id, Watch> cancel_deadlines_;
    KeeperSupply keepers_;
    std::map<Id, KeptStep> steps_;
    // Those few that an event of the job's has to look at, since a job may have thousands.
    std::set<Id> admitted_;
    std::set<Id> paused_;
    JobTotals totals_;
    /// For a job of Slurm's. It decides the end, in place of the first step, and makes the record.
    std::optional<SlurmAllocation> slurm_;
    Record record_;
    /// Held until the job's own end, which spares the client's next command a race; but not through
    /// a hook, which can be slow.
    Fd leader_client_;
};

} // namespace corral
