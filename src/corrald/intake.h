// Takes a request in: as a step of a job, as a job that starts at once, or into the queue.
#pragma once

#include "corrald/dispatcher.h"

namespace corral {

class Intake {
public:
    Intake(const Dispatcher::Parts& parts, Dispatcher& dispatcher, HistoryWriter& history,
           Mode mode)
        : parts_(parts), dispatcher_(dispatcher), history_(history), mode_(mode) {}

    /// The submission has been validated. `client` is the keeper's end of a socket to the client,
    /// if there is one. A refusal is thrown, or comes through `accepted`.
    void submit(Submission submission, Fd client, Acceptance accepted);

    /// Gets the id that the job would have, and when it would start if that can be told.
    using Forecast = std::function<void(const Id&, std::optional<Usec>, const Error*)>;
    /// Checks a new job as submit() does, and makes none.
    void forecast(Submission submission, const Forecast& reply);

    /// Calls back with an error if the dependency names what is no job, and never was.
    void verify(const Dependency& dependency, std::function<void(const Error*)> then);

private:
    struct Pending {
        Submission submission;
        Fd client;
        Acceptance accepted;
        Forecast forecast = {}; ///< If it is set, no job is made.
    };
    /// Runs the method later, and gives its error to the submitter.
    EventLoop::Callback then(const std::shared_ptr<Pending>& pending,
                             void (Intake::*method)(const std::shared_ptr<Pending>&));
    void join(const std::shared_ptr<Pending>& pending);
    void add_step(const std::shared_ptr<Pending>& pending);
    void check_dependency(const std::shared_ptr<Pending>& pending);
    const UserLimits& check_job(Submission& submission) const;
    void make_job(const std::shared_ptr<Pending>& pending);
    void enqueue(Pending& pending, Status job, const SharedDemand& demand,
                 const UserLimits& limits);
    void require_room(uid_t uid) const;

    Dispatcher::Parts parts_;
    Dispatcher& dispatcher_;
    HistoryWriter& history_;
    Mode mode_;
};

} // namespace corral
