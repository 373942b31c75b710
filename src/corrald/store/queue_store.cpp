#include "corrald/store/queue_store.h"

#include "base/error.h"

namespace corral {
namespace {

/// A row of version 1 is one of version 2 too. An older daemon would not see all holds of one.
constexpr int64_t queue_version = 2;
/// More than the calls that a daemon can leave unanswered when it dies.
constexpr int64_t tokens_kept = 10'000;

constexpr const char* queue_schema = R"(
    CREATE TABLE entries (job INTEGER PRIMARY KEY, cbor BLOB NOT NULL);
    CREATE TABLE requests (job INTEGER PRIMARY KEY, cbor BLOB NOT NULL);
    CREATE TABLE tokens (arrival INTEGER PRIMARY KEY, token BLOB NOT NULL, job INTEGER NOT NULL);
    CREATE TABLE recent_use (
        uid INTEGER PRIMARY KEY,
        node_usec INTEGER NOT NULL,
        as_of_usec INTEGER NOT NULL);
)";

} // namespace

std::string encode(const Entry& entry) {
    Value value = changed_from_default(entry);
    if (!entry.dependency.terms.empty()) {
        Value terms;
        for (const Term& term : entry.dependency.terms)
            terms.push(changed_from_default(term));
        value.set("dependency", Value().set("terms", terms).set("any", entry.dependency.any));
    }
    return to_cbor(value.set("demand", changed_from_default(*entry.demand)));
}

QueueStore::QueueStore(const std::string& path) : database_(path) {
    if (const int64_t version = database_.open_format(queue_version); version < queue_version)
        database_.transaction([&] {
            database_.execute(version == 0 ? queue_schema : "");
            database_.execute("PRAGMA user_version = 2");
        });
    // Rows are read once, so a larger cache would only add to what a waiting job costs.
    database_.execute("PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -512");
}

void QueueStore::read_entries(const std::function<void(Entry)>& each) {
    for (Rows row = database_.query("SELECT cbor FROM entries ORDER BY job"); row.next();)
        each(from_value<Entry>(parse_cbor(row.text(0))));
}

std::map<std::string, Id> QueueStore::read_tokens() {
    std::map<std::string, Id> tokens;
    for (Rows row = database_.query("SELECT token, job FROM tokens"); row.next();)
        tokens.emplace(row.text(0), Id(row.integer(1)));
    return tokens;
}

RecentUse QueueStore::read_use() {
    RecentUse use;
    for (Rows row = database_.query("SELECT * FROM recent_use"); row.next();) {
        use.node_seconds[static_cast<uid_t>(row.integer(0))] = to_seconds(Usec(row.integer(1)));
        use.as_of = Usec(row.integer(2));
    }
    return use;
}

std::string QueueStore::read_request(const Id& job) {
    Rows row = database_.query("SELECT cbor FROM requests WHERE job = ?", job.job_number());
    if (!row.next())
        fail(ErrorKind::Failed, "the request of {} is missing", job.title());
    return std::string(row.text(0));
}

void QueueStore::write_arrival(const Id& job, const QueueChanges::Arrival& arrival) {
    database_.query("INSERT INTO requests VALUES (?, ?)", job.job_number(), Blob{arrival.request})
        .next();
    if (arrival.token.empty())
        return;
    database_.query("INSERT INTO tokens VALUES (NULL, ?, ?)", Blob{arrival.token}, job.job_number())
        .next();
    database_.query("DELETE FROM tokens WHERE arrival <= last_insert_rowid() - ?", tokens_kept)
        .next();
}

void QueueStore::write_use(const RecentUse& use) {
    database_.execute("DELETE FROM recent_use");
    for (const auto& [uid, seconds] : use.node_seconds)
        database_
            .query("INSERT INTO recent_use VALUES (?, ?, ?)", int64_t{uid},
                   static_cast<int64_t>(seconds * 1e6), use.as_of.count())
            .next();
}

void QueueStore::write(const QueueChanges& changes) {
    database_.transaction([&] {
        for (const auto& [job, arrival] : changes.arrivals)
            write_arrival(job, arrival);
        bool has_deleted = false;
        for (const auto& [job, entry] : changes.entries) {
            has_deleted = has_deleted || !entry;
            if (entry) {
                database_
                    .query("REPLACE INTO entries VALUES (?, ?)", job.job_number(),
                           Blob{encode(*entry)})
                    .next();
                continue;
            }
            database_.query("DELETE FROM entries WHERE job = ?", job.job_number()).next();
            database_.query("DELETE FROM requests WHERE job = ?", job.job_number()).next();
        }
        if (changes.use)
            write_use(*changes.use);
        if (has_deleted)
            database_.execute("PRAGMA incremental_vacuum");
    });
}

} // namespace corral
