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

// A reader that knows nothing of these tables comes to no harm, so they need no version.
// A row of `ended` means nothing while its job is in `entries` again.
constexpr const char* later_tables = R"(
    CREATE TABLE IF NOT EXISTS ended (
        job INTEGER PRIMARY KEY,
        uid INTEGER NOT NULL,
        end_usec INTEGER NOT NULL,
        size INTEGER NOT NULL, -- with its row of `requests`
        entry BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS ended_by_user ON ended (uid, end_usec, size);
    CREATE TABLE IF NOT EXISTS scripts (
        job INTEGER PRIMARY KEY,
        uid INTEGER NOT NULL,
        end_usec INTEGER NOT NULL,
        size INTEGER NOT NULL,
        script BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS scripts_by_user ON scripts (uid, end_usec, size);
    CREATE TABLE IF NOT EXISTS reservations (serial INTEGER PRIMARY KEY, cbor BLOB NOT NULL);
)";
/// For each user, in each of the first two.
constexpr Bytes room_for_relics = mebibyte * 256;
/// What a row takes beside its content.
constexpr int64_t size_of_row = 64;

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
    database_.execute(later_tables);
    // Rows are read once, so a larger cache would only add to what a waiting job costs.
    database_.execute("PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -512; "
                      "PRAGMA secure_delete = ON");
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

std::vector<Reservation> QueueStore::read_reservations() {
    std::vector<Reservation> all;
    for (Rows row = database_.query("SELECT cbor FROM reservations"); row.next();)
        all.push_back(from_value<Reservation>(parse_cbor(row.text(0))));
    return all;
}

std::string QueueStore::read_request(const Id& job) {
    Rows row = database_.query("SELECT cbor FROM requests WHERE job = ?", job.job_number());
    if (!row.next())
        fail(ErrorKind::Failed, "the request of {} is missing", job.title());
    return std::string(row.text(0));
}

std::optional<std::string> QueueStore::read_script(const Id& job) {
    if (Rows row = database_.query("SELECT cbor FROM requests WHERE job = ?", job.job_number());
        row.next())
        return from_value<std::optional<std::string>>(parse_cbor(row.text(0))["batch"]["script"]);
    Rows row = database_.query("SELECT script FROM scripts WHERE job = ?", job.job_number());
    return row.next() ? std::optional<std::string>(row.text(0)) : std::nullopt;
}

std::optional<Entry> QueueStore::read_ended(const Id& job) {
    Rows row = database_.query("SELECT entry FROM ended WHERE job = ?", job.job_number());
    return row.next() ? std::optional(from_value<Entry>(parse_cbor(row.text(0)))) : std::nullopt;
}

std::vector<Id> QueueStore::overdue(Relic relic, Usec before) {
    const char* const statement =
        relic == Relic::Request
            ? "SELECT job FROM (SELECT job, end_usec, sum(size) OVER (PARTITION BY uid ORDER BY "
              "end_usec DESC) AS total FROM ended) WHERE end_usec < ? OR total > ?"
            : "SELECT job FROM (SELECT job, end_usec, sum(size) OVER (PARTITION BY uid ORDER BY "
              "end_usec DESC) AS total FROM scripts) WHERE end_usec < ? OR total > ?";
    std::vector<Id> jobs;
    for (Rows row = database_.query(statement, before.count(), room_for_relics.count());
         row.next();)
        jobs.emplace_back(row.integer(0));
    return jobs;
}

void QueueStore::discard(Relic relic, std::span<const Id> jobs) {
    database_.transaction([&] {
        for (const Id& job : jobs) {
            const int64_t number = job.job_number();
            if (relic == Relic::Script) {
                database_.query("DELETE FROM scripts WHERE job = ?", number).next();
                continue;
            }
            if (!database_.query("SELECT 1 FROM entries WHERE job = ?", number).next()) {
                const std::string script = read_script(job).value_or("");
                database_
                    .query("REPLACE INTO scripts SELECT job, uid, end_usec, ?, ? FROM ended "
                           "WHERE job = ?",
                           std::ssize(script) + size_of_row, Blob{script}, number)
                    .next();
                database_.query("DELETE FROM requests WHERE job = ?", number).next();
            }
            database_.query("DELETE FROM ended WHERE job = ?", number).next();
        }
        database_.execute("PRAGMA incremental_vacuum");
    });
    // The log would go on holding the environments.
    database_.execute("PRAGMA wal_checkpoint(TRUNCATE)");
}

void QueueStore::set_aside(const Entry& entry) {
    const std::string row = encode(entry);
    database_
        .query("REPLACE INTO ended VALUES (?, ?, ?, ?, ?)", entry.id.job_number(),
               int64_t{entry.uid}, wall_now().count(), entry.size + std::ssize(row) + size_of_row,
               Blob{row})
        .next();
}

void QueueStore::write_arrival(const Id& job, const QueueChanges::Arrival& arrival) {
    database_.query("REPLACE INTO requests VALUES (?, ?)", job.job_number(), Blob{arrival.request})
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

void QueueStore::write_reservations(const std::vector<Reservation>& all) {
    database_.execute("DELETE FROM reservations");
    for (const Reservation& each : all)
        database_
            .query("INSERT INTO reservations VALUES (?, ?)", each.serial,
                   Blob{to_cbor(to_value(each, Nulls::Dropped))})
            .next();
}

void QueueStore::write(const QueueChanges& changes) {
    database_.transaction([&] {
        for (const auto& [job, arrival] : changes.arrivals)
            write_arrival(job, arrival);
        bool has_deleted = false;
        for (const auto& [job, entry] : changes.entries) {
            if (entry && entry->stage() != life::Stage::Gone) {
                database_
                    .query("REPLACE INTO entries VALUES (?, ?)", job.job_number(),
                           Blob{encode(*entry)})
                    .next();
                continue;
            }
            database_.query("DELETE FROM entries WHERE job = ?", job.job_number()).next();
            if (entry)
                set_aside(*entry);
            else
                database_.query("DELETE FROM requests WHERE job = ?", job.job_number()).next();
            has_deleted = true;
        }
        if (changes.use)
            write_use(*changes.use);
        if (changes.reservations)
            write_reservations(*changes.reservations);
        if (has_deleted)
            database_.execute("PRAGMA incremental_vacuum");
    });
}

} // namespace corral
