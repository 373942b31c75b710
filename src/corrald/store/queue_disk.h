// Keeps the queue's file up to date, on a thread of its own. Changes that come while one commit is
// under way share the next. What the disk refuses stays in memory, and is tried again.
#pragma once

#include "base/journal.h"
#include "base/paths.h"
#include "base/worker.h"
#include "corrald/submission.h"
#include "jobs/queue.h"
#include "corrald/store/queue_store.h"

namespace corral {

class QueueDisk {
public:
    /// Hears whether a job's stage is on the disk, with the error if it is not.
    using Written = std::function<void(const Id& job, const Error*)>;

    /// Fills the queue from the file, and blocks for that.
    QueueDisk(EventLoop& loop, const Paths& paths, FaultLog& faults, Queue& queue, Written written);

    const RecentUse& stored_use() const { return stored_use_; }
    /// The job that an earlier daemon made of that submission, if it did.
    std::optional<Id> find_submitted(const Submission& submission) const;
    /// Throws if the file could not be read.
    void require_usable() const;

    /// What the next commit is to store for a job that is arriving.
    static QueueChanges::Arrival arrival_of(const Submission& submission);
    void add(const Id& job, QueueChanges::Arrival arrival);
    /// Has `written` called for the job's present stage.
    void report_on(const Id& job);
    /// It goes with the next commit; with `now`, there is one for it.
    void note_use(const RecentUse& use, bool now);
    /// Commits what has changed in the queue, if anything has. Calls back after that.
    void flush(Worker::Completion done = {});

    void read_request(const Id& job,
                      std::function<void(Submission, const std::exception_ptr&)> then);

private:
    struct Commit {
        QueueChanges changes;
        std::set<Id> changed;
        std::map<Id, life::Stage> reports;
        std::vector<Worker::Completion> waiting;
    };
    void load();
    void commit();
    void finish(Commit& commit, const std::exception_ptr& failure);

    EventLoop& loop_;
    std::string path_;
    FaultLog& faults_;
    Queue& queue_;
    Written written_;
    std::string unusable_;
    std::map<std::string, Id> tokens_;
    RecentUse stored_use_;

    Commit next_;
    bool use_is_due_ = false;
    bool committing_ = false;
    Watch timer_;
    Watch retry_;
    std::optional<QueueStore> store_; ///< After the start, only the thread touches it.
    Worker worker_;
};

} // namespace corral
