// Takes a request in: as a step of a job, as a job that starts at once, or into the queue.
#pragma once

#include "corrald/keepers/launches.h"

namespace corral {

class Intake {
public:
    /// `config_error` says why the configuration could not be read, if it could not.
    Intake(const JobServices& services, jobs::NodeFacts& node, const std::string& config_error,
           Core& core, RunningJobs& running, QueueDisk& disk, WaitingClients& clients)
        : services_(services), node_(node), config_error_(config_error), core_(core),
          running_(running), disk_(disk), clients_(clients) {}

    /// The submission has been validated. `client` is the keeper's end of a socket to the client,
    /// if there is one. A refusal is thrown, or comes through `accepted`.
    void submit(Submission submission, Fd client, Acceptance accepted);

    /// Gets the id that the job would have, and when it would start if that can be told.
    using Forecast = std::function<void(const Id&, std::optional<Usec>, const Error*)>;
    /// Checks a new job as submit() does, and makes none.
    void forecast(Submission submission, const Forecast& reply);

    /// Calls back with an error if the dependency names what is no job, and never was.
    void verify(const Dependency& dependency, std::function<void(const Error*)> then);

    /// For a waiting job's client, after the daemon that it had has gone.
    void rejoin(const Id& job, Fd client);

private:
    struct Pending {
        Submission submission;
        Fd client;
        Acceptance accepted;
        Forecast forecast = {}; ///< If it is set, no job is made.
        Demand demand = {};
        std::optional<int> most_waiting = {};
        /// The name that its uid has.
        std::string user = {};
    };
    /// Runs the method later, and gives its error to the submitter.
    EventLoop::Callback then(const std::shared_ptr<Pending>& pending,
                             void (Intake::*method)(const std::shared_ptr<Pending>&));
    void join(const std::shared_ptr<Pending>& pending);
    void add_step(const std::shared_ptr<Pending>& pending);
    void check_dependency(const std::shared_ptr<Pending>& pending);
    void recall_memory(const std::shared_ptr<Pending>& pending);
    const Reservation* reservation_of(const Submission& submission) const;
    void note_unknown_names(Submission& submission, const Demand& demand) const;
    void check_job(Pending& pending) const;
    void make_job(const std::shared_ptr<Pending>& pending);
    void start_or_wait(const std::shared_ptr<Pending>& pending, Status job);
    void wait(const std::shared_ptr<Pending>& pending, const std::string& waits_for);
    void enqueue(const std::shared_ptr<Pending>& pending);
    void require_room(uid_t uid) const;

    const JobServices& services_;
    jobs::NodeFacts& node_;
    const std::string& config_error_;
    Core& core_;
    RunningJobs& running_;
    QueueDisk& disk_;
    WaitingClients& clients_;
};

} // namespace corral
