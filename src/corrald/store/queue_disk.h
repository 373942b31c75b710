// Keeps the queue's file up to date, on a thread of its own. Changes that come while one commit is
// under way share the next. What the disk refuses stays in memory, and is tried again.
#pragma once

#include "base/worker.h"
#include "corrald/core.h"
#include "corrald/services.h"
#include "corrald/store/queue_store.h"
#include "corrald/submission.h"

namespace corral {

class QueueDisk {
public:
    QueueDisk(const NodeServices& services, Core& core)
        : services_(services), core_(core), worker_(services.loop) {}

    /// Gives the core each row of the file, and blocks for that. Returns what else is there.
    jobs::Resume restore();
    /// The job that an earlier daemon made of that submission, if it did.
    std::optional<Id> find_submitted(const Submission& submission) const;
    /// Throws if the file could not be read.
    void require_usable() const;

    /// The papers of a job that is arriving.
    static std::shared_ptr<QueueChanges::Arrival> arrival_of(const Submission& submission);
    void save(jobs::Save& save);

    void read_request(const Id& job,
                      std::function<void(Submission, const std::exception_ptr&)> then);

    void read_script(
        const Id& job,
        std::function<void(const std::optional<std::string>&, const std::exception_ptr&)> then);
    /// Those of the batch jobs that have ended, and can still be requeued.
    using Ended = std::map<Id, Entry>;
    void read_ended(const std::set<Id>& jobs,
                    std::function<void(const Ended&, const std::exception_ptr&)> then);
    /// Discards the environments and scripts whose time is up; and again whenever that may be so.
    void tidy();

private:
    void tidy_within(Usec delay);
    void discard(QueueStore::Relic relic, std::shared_ptr<std::vector<Id>> jobs);
    void commit();
    void finish(QueueChanges& changes, int64_t serial, const std::exception_ptr& failure);

    const NodeServices& services_;
    Core& core_;
    std::string unusable_;
    std::map<std::string, Id> tokens_;

    QueueChanges next_;
    /// Of the latest Save, if that is in `next_`.
    std::optional<int64_t> serial_;
    bool committing_ = false;
    Watch timer_;
    Watch tidy_timer_;
    Usec tidy_at_ = Usec::max();
    bool tidying_ = false;
    int64_t untidy_bytes_ = 0;
    std::optional<QueueStore> store_; ///< After the start, only the thread touches it.
    Worker worker_;
};

} // namespace corral
