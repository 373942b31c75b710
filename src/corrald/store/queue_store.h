// The queue on the disk, in SQLite. Every call blocks.
#pragma once

#include "accounting/sqlite.h"
#include "job/reservation.h"
#include "jobs/entry.h"
#include "scheduler/recent_use.h"

#include <span>

namespace corral {

/// What one transaction writes.
struct QueueChanges {
    /// A job's request, which is written once and holds its script and environment.
    struct Arrival {
        std::string request;
        /// See Batch::token.
        std::string token;
    };

    /// Null deletes the job, with its request. One that is gone is set aside, with its request.
    std::map<Id, std::unique_ptr<const Entry>> entries;
    std::map<Id, Arrival> arrivals;
    std::optional<RecentUse> use;
    /// They replace all that are there.
    std::optional<std::vector<Reservation>> reservations;
};

std::string encode(const Entry& entry);

class QueueStore {
public:
    /// Never alters a file that it does not understand.
    explicit QueueStore(const std::string& path);

    /// In the order of their ids, so an array comes before its elements.
    void read_entries(const std::function<void(Entry)>& each);
    /// The tokens of the latest submissions, with their jobs.
    std::map<std::string, Id> read_tokens();
    RecentUse read_use();
    std::vector<Reservation> read_reservations();
    std::string read_request(const Id& job);

    /// Of a batch job, also of one that has ended.
    std::optional<std::string> read_script(const Id& job);
    /// The entry of a batch job that has ended, while its request is kept.
    std::optional<Entry> read_ended(const Id& job);

    /// What is kept of the batch jobs that have ended.
    enum class Relic { Request, Script };
    /// The jobs that ended before then, or beyond their users' room.
    std::vector<Id> overdue(Relic relic, Usec before);
    /// Of a request, its script stays.
    void discard(Relic relic, std::span<const Id> jobs);

    /// Durably, and all or nothing.
    void write(const QueueChanges& changes);

private:
    void write_arrival(const Id& job, const QueueChanges::Arrival& arrival);
    void set_aside(const Entry& entry);
    void write_use(const RecentUse& use);
    void write_reservations(const std::vector<Reservation>& all);

    Database database_;
};

} // namespace corral
