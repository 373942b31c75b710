// The jobs that have a keeper, the spare that is ready for the next, and the ids of new ones.
#pragma once

#include "corrald/keepers/job.h"
#include "corrald/store/id_counter.h"
#include "corrald/submission.h"

namespace corral {

class RunningJobs {
public:
    explicit RunningJobs(const JobServices& services) : services_(services) {}

    /// Takes over each job of which an earlier daemon left a socket or a marker. New ids are above
    /// theirs, the history's and `highest_queued`.
    void adopt_all(int64_t highest_queued);
    void drop(const Id& job) { jobs_.erase(job); }

    /// The id that start_next() will use.
    Id next_id() const { return spare().value_or(ids_->peek()); }
    /// Starts the job of that id, in the spare if there is one.
    void start_next(const Status& job, Submission submission, Fd client, Acceptance accepted);
    /// An id for a job that waits. The spare's is skipped, so that ids keep the order of
    /// submission.
    Id take_id();
    void start_stored(const Status& job, Submission submission, const Identity& owner, Fd client,
                      Acceptance accepted);
    void add_step(Submission submission, Fd client, Acceptance accepted);
    /// Adds a step of Slurm's to its job, which is started if this is its first step here.
    void keep_slurms(Submission step, Fd plugin, Acceptance accepted);
    /// Throws if the user, or the node, has too many steps, beside that many waiting clients.
    void require_room(uid_t uid, size_t own, size_t all) const;

    /// Throws if there is no such job or step, or it is in no state for that.
    void send(message::Command command, uid_t by, Fd attachment = {});

    /// The blank job that is ready for the next request, if there is one.
    std::optional<Id> spare() const;
    /// A job of this user's may follow, once polkit has answered.
    void expect(uid_t uid);
    /// After a reload.
    void renew_spare_if_stale();

    const std::map<Id, std::shared_ptr<Job>>& all() const { return jobs_; }
    /// Null if there is none; one whose keeper has not answered counts.
    Job* find_job(const Id& id) const;
    /// Throws NotFound, or Busy if its keeper has not answered.
    const Job& job(const Id& id) const;
    /// That error.
    Error why_absent(const Id& id) const;
    const Status* find(const Id& id) const;

private:
    void launch(const std::shared_ptr<Job>& job, const Status& status, Submission submission,
                std::optional<Identity> owner, Fd client, Acceptance accepted);
    std::shared_ptr<Job> take_spare();
    void renew_spare();

    const JobServices& services_;
    std::optional<IdCounter> ids_;
    std::map<Id, std::shared_ptr<Job>> jobs_;
    std::shared_ptr<Job> spare_;
    Watch spare_timer_;
};

/// "cancelled", "sent SIGUSR1".
std::string describe(const message::Command& command);
/// Logs that a user has done that to a job or step.
void log_control(const Id& id, uid_t owner, std::string_view deed, uid_t by);
void log_submission(const Record& job);

} // namespace corral
