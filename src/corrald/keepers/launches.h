// Performs the core's effects on keepers and their units, and raises what comes of them.
#pragma once

#include "corrald/keepers/running_jobs.h"
#include "corrald/sockets/waiting_clients.h"
#include "corrald/store/queue_disk.h"
#include "corrald/users/user_sessions.h"

namespace corral {

/// The papers of a job on its way to a keeper.
struct LaunchPapers {
    Submission submission;
    /// For a job from the queue.
    std::optional<Identity> owner = {};
    // For one that is to start at once.
    Status job = {};
    Fd client = {};
    Acceptance accepted = {};
    std::function<void(LaunchPapers&, const Reason&)> declined = {};
};

class Launches {
public:
    Launches(const JobServices& services, Core& core, RunningJobs& running, QueueDisk& disk,
             UserSessions& sessions, WaitingClients& clients)
        : services_(services), core_(core), running_(running), disk_(disk), sessions_(sessions),
          clients_(clients) {}

    void perform(const jobs::Load& order);
    void perform(const jobs::Launch& order);
    void perform(const jobs::Decline& order);
    void perform(const jobs::Admit& order);
    void perform(const jobs::Tell& order);
    void perform(const jobs::Send& order);
    void perform(const jobs::Inquire& order);
    void perform(const jobs::Clear& order);

private:
    void read_request(const Id& job, const Identity& owner);
    void start_stored(const jobs::Launch& order, LaunchPapers& papers);
    void on_accepted(const Id& job, const Error* error);

    const JobServices& services_;
    Core& core_;
    RunningJobs& running_;
    QueueDisk& disk_;
    UserSessions& sessions_;
    WaitingClients& clients_;
    /// The jobs whose last run could not be cleared away yet.
    std::set<Id> uncleared_;
    Watch retry_;
};

} // namespace corral
