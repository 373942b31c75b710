// A job's life: its steps, its deadline, its hooks and its record. It needs no daemon to run.
#pragma once

#include "energy/account.h"
#include "keeper/countdown.h"
#include "keeper/job/identities.h"
#include "keeper/job/job_site.h"
#include "keeper/job/kept_step.h"

#include <map>

namespace corral {

class JobKeeper {
public:
    /// The daemon made `listener`, and connected to it, before this process was started.
    JobKeeper(const Paths& paths, Fd listener);

    /// Returns when the job has ended.
    void run();

private:
    enum class Stage { Blank, Waiting, Preparing, Running, Ending, Cleaning, Done };

    void accept_daemon();
    template <class Message>
    void tell_daemon(const Message& message) {
        if (daemon_)
            daemon_->send(message);
    }
    void on_letter(Letter letter);
    void expect(uid_t uid);
    void set_up(message::Setup setup, Fd client);
    void hasten_moves();
    void make_spare(const Id& id);
    StepProcess take_keeper(const Id& id);
    void add_step(message::AddStep step, Fd client, bool durably = false);
    void admit(const message::Admit& admit);
    void obey(const message::Command& command, Fd attachment = {});

    void on_identity(const Id& id, const Identity* identity, const std::string& failure);
    void cancel(const Id& id, uid_t by);
    /// Does whatever has become possible: the prolog, go-aheads, the epilog.
    void advance();
    void prepare();
    void warn();
    void end(const Cause& cause);
    void on_step_progress(const Id& id);
    void on_step_end(message::Ended ended);
    void follow_suspension();
    void clean_up();
    void finish();
    void announce(Phase phase, std::string reason = {});

    const Paths& paths_;
    EventLoop loop_;
    Reaper reaper_;
    Watch terminate_;
    Fd listener_;
    Watch listening_;
    std::optional<Channel> daemon_;
    Watch farewell_;

    Stage stage_ = Stage::Blank;
    Status job_;
    JobPolicy policy_;
    Warning warning_;
    std::string cgroup_root_;
    std::optional<Countdown> countdown_;
    Fd script_; ///< Of a batch job, until its copy is made.
    std::optional<JobSite> site_;
    std::optional<energy::Account> energy_;
    Identities identities_{loop_, reaper_};
    Watch expectation_;
    std::optional<Errand> hastening_;
    std::map<Id, Watch> cancel_deadlines_;
    std::map<Id, KeptStep> steps_;
    int steps_made_ = 0;
    std::optional<std::pair<Id, StepProcess>> spare_;
    bool limited_ = true;
    Record totals_;
    Fd leader_client_;
};

} // namespace corral
