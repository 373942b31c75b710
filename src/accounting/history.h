// The records of finished jobs and steps, in SQLite. Every call blocks.
#pragma once

#include "accounting/query.h"
#include "accounting/sqlite.h"
#include "job/index_set.h"

namespace corral {

class History {
public:
    /// Never alters a file that it does not understand.
    explicit History(const std::string& path);

    /// Durably, and all or none. A record that is there already stays as it is.
    void add(const std::vector<Record>& records);
    /// Its latest run. The id may name an element of an array.
    std::optional<Record> find(const Id& id);
    /// The last few runs of that name that have completed or run out of memory, the newest first.
    std::vector<Record> latest_jobs(uid_t uid, const std::string& name);
    /// Of the job's latest run.
    std::optional<int> restarts_of(const Id& job);
    /// Those of the array's elements that have had a job.
    std::map<int, Id> elements_among(const Id& array, const IndexSet& indices);
    /// Of an array's elements, or those of them; or of the element that the job is. It stops at one
    /// more than `most`.
    std::vector<PastRun> last_runs(const Id& job, const IndexSet* indices, size_t most);
    /// With `owner`, only that user's records. In the order of ids, `unfiled` count as if they had
    /// been added.
    HistoryPage query(const HistoryQuery& query, std::optional<uid_t> owner,
                      std::vector<Record> unfiled = {});
    int64_t highest_job();
    /// Removes a bounded number of records that ended before then, and gives that number.
    int64_t expire(Usec before);
    /// Gives the space of removed records back to the disk.
    void shrink();

private:
    std::string document(int64_t arrival);
    std::optional<Record> latest_run(const Id& id);
    std::optional<Id> job_of_element(const Id& element);
    int64_t last_job_of(const std::vector<Id>& ids);
    int64_t first_job_since(Usec since);

    Database database_;
};

} // namespace corral
