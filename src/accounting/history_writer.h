// Moves records from the spool to the history, and answers questions, on a thread of its own.
//
// A record leaves the spool only once the history has it durably. While the history is unusable,
// records wait in the spool and can still be looked up by id.
#pragma once

#include "accounting/history.h"
#include "base/journal.h"
#include "base/paths.h"
#include "base/worker.h"
#include "job/target.h"
#include "spool/spool.h"

#include <set>

namespace corral {

class HistoryWriter {
public:
    HistoryWriter(EventLoop& loop, const Paths& paths, FaultLog& faults);

    /// For start-up, before any other call; they block.
    std::vector<Id> spooled() const { return spool_.ids(); }
    std::optional<Record> marked(const Id& id) const { return spool_.marked(id); }
    /// Its record, or else its marker.
    std::optional<Record> in_spool(const Id& id) const;
    /// A history that cannot be used is reported as a fault.
    void look_into(const std::function<void(History&)>& look);

    /// Its keeper has finished with it. `unspooled` is a record that the spool would not take.
    void file(const Id& id, std::optional<Record> unspooled = {});
    /// Files whatever the spool has of the job's steps below `steps_made`, except those `alive`,
    /// and of the job itself unless that is alive. A marker without a record becomes `lost`.
    void reconcile(const Id& job, int steps_made, std::set<Id> alive);
    /// A sweep that is still running has spooled more of its commands' records.
    void file_commands(const Id& sweep) { next_batch().running_sweeps.insert(sweep); }
    /// Makes the marker survive a power loss.
    void secure_marker(const Id& id);
    /// Also tries a broken history again.
    void set_max_age(std::optional<Usec> age);

    // Each answer takes in all that was filed before the question.
    template <class Answer>
    using Reply = std::function<void(const Answer&, std::exception_ptr)>;
    void find(const Id& id, Reply<std::optional<Record>> reply);
    using Found = std::map<Id, Record>;
    void find_all(std::vector<Id> jobs, Reply<Found> reply);
    /// Those of the jobs that have a record, each with its indices if it is an array.
    using Known = std::map<Id, IndexSet>;
    void find_known(std::vector<Id> jobs, Reply<Known> reply);
    /// For each, as History::last_runs(). Throws if they are more than `most` in all.
    using Runs = std::vector<std::vector<PastRun>>;
    void find_elements(std::vector<Target> targets, size_t most, Reply<Runs> reply);
    void find_namesakes(const Record& job, Reply<std::vector<Record>> reply);
    /// Whether the history has all of the job's records, so that the spool is free for another run.
    void is_filed(const Id& job, Reply<bool> reply);
    /// Puts records that no keeper wrote straight in the history, and replies once they are
    /// durable.
    void add(std::shared_ptr<const std::vector<Record>> records, Reply<bool> reply);
    void query(HistoryQuery query, std::optional<uid_t> owner, Reply<HistoryPage> reply);

    /// Other work that must wait for the state disk.
    void on_disk_thread(Worker::Task work, Worker::Completion done) {
        worker_.post(std::move(work), std::move(done));
    }

private:
    struct Reckoning {
        int steps_made;
        std::set<Id> alive;
    };
    struct Batch {
        std::set<Id> ids;
        std::vector<Record> unspooled;
        std::multimap<Id, Reckoning> reckonings;
        std::vector<Id> markers;
        std::set<Id> running_sweeps;
    };
    Batch& next_batch();
    void post_batch();
    void expire(int64_t so_far);
    void finish_expiry(int64_t removed);
    template <class Answer>
    void ask(std::function<Answer()> question, Reply<Answer> reply);

    // These run on the thread, and only they touch history_ and backlog_.
    void process(Batch& batch);
    std::optional<Record> latest_record(const Id& id);
    void gather(Batch& batch);
    std::vector<Record> unfiled() const;
    template <class Work>
    auto with_history(Work work);

    EventLoop& loop_;
    FaultLog& faults_;
    std::string path_;
    std::string spool_path_;
    Spool spool_;
    std::optional<Usec> max_age_;
    std::shared_ptr<Batch> batch_;
    Watch batch_timer_;
    Watch upkeep_;
    std::optional<History> history_;
    Batch backlog_;
    Worker worker_;
};

} // namespace corral
