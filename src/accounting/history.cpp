#include "accounting/history.h"

#include "base/enum_names.h"
#include "base/text.h"
#include "base/value.h"

#include <algorithm>
#include <climits>

namespace corral {
namespace {

constexpr int64_t format_version = 2;

constexpr const char* records_table = R"(
    CREATE TABLE new_records (
        arrival INTEGER PRIMARY KEY AUTOINCREMENT,
        job INTEGER NOT NULL,
        step INTEGER NOT NULL, -- -1 for the job itself
        command INTEGER NOT NULL, -- -1 but for a sweep's commands
        uid INTEGER NOT NULL,
        user TEXT NOT NULL,
        name TEXT NOT NULL,
        state TEXT NOT NULL,
        begin_usec INTEGER NOT NULL,
        end_usec INTEGER NOT NULL,
        slurm_job TEXT NOT NULL, -- empty but for Slurm's steps
        restarts INTEGER NOT NULL,
        array_job INTEGER NOT NULL, -- 0 but for an array's elements and their steps
        array_index INTEGER NOT NULL,
        UNIQUE (job, step, command, restarts));
)";

// Documents are kept apart, so that a search reads few pages.
constexpr const char* documents_table = R"(
    CREATE TABLE documents (
        arrival INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
        json TEXT NOT NULL);
)";

// Version 1 had one run for each id. Its count of arrivals goes on, since cursors hold them.
constexpr const char* from_version_1 = R"(
    INSERT INTO new_records SELECT *, 0, 0, 0 FROM records;
    DELETE FROM sqlite_sequence WHERE name = 'new_records';
    UPDATE sqlite_sequence SET name = 'new_records' WHERE name = 'records';
    DROP TABLE records;
)";

constexpr const char* indexes = R"(
    ALTER TABLE new_records RENAME TO records;
    CREATE INDEX records_by_slurm_job ON records (slurm_job, job, step) WHERE slurm_job != '';
    CREATE INDEX records_by_end ON records (end_usec);
    CREATE INDEX records_by_element ON records (array_job, array_index, job) WHERE array_job != 0;
    PRAGMA user_version = 2;
)";

// A reader that knows nothing of this table comes to no harm, so it needs no version of its own.
constexpr const char* slurm_members_table = R"(
    CREATE TABLE IF NOT EXISTS slurm_members (
        arrival INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
        leader TEXT NOT NULL, -- Slurm's id of an array or of a heterogeneous job
        member TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS slurm_members_by_leader ON slurm_members (leader);
)";

constexpr const char* is_telling_job = "step = -1 AND state IN ('completed', 'out-of-memory')";

enum Column {
    Arrival,
    Job,
    Step,
    Command,
    Uid,
    User,
    Name,
    StateName,
    Begin,
    End,
    SlurmJob,
    Restarts,
    ArrayJob,
    ArrayIndex
};

constexpr int most_scanned = 20'000;
constexpr size_t largest_page = 512 << 10;

Id id_of(const Rows& row) {
    return Id(row.integer(Job), static_cast<int>(row.integer(Step)),
              static_cast<int>(row.integer(Command)));
}

Searchable searchable(const Rows& row) {
    return {id_of(row),
            row.integer(Uid),
            row.text(User),
            row.text(Name),
            row.text(StateName),
            Usec(row.integer(Begin)),
            Usec(row.integer(End)),
            row.text(SlurmJob),
            row.integer(ArrayJob) > 0 ? std::optional(Id(row.integer(ArrayJob), 0,
                                                         static_cast<int>(row.integer(ArrayIndex))))
                                      : std::nullopt};
}

/// It refers to the record.
Searchable searchable(const Record& record) {
    return {record.id,
            record.uid,
            record.user,
            record.name,
            names_of(State()).at(static_cast<size_t>(record.state)),
            record.start.value_or(record.submitted),
            record.end.value_or(record.submitted),
            record.slurm_job_id ? std::string_view(*record.slurm_job_id) : std::string_view(),
            record.element()};
}

std::string reduce_to_usage(const std::string& document) {
    const Value record = parse_json(document);
    Value usage;
    for (const char* key : {"id",
                            "user",
                            "uid",
                            "slurm_job_id",
                            "slurm_node_count",
                            "submit_usec",
                            "start_usec",
                            "end_usec",
                            "elapsed_usec",
                            "suspended_usec",
                            "given_back_usec",
                            "allocated_cpus",
                            "gpus",
                            "gpu_share",
                            "memory_limit_bytes",
                            "memory_reserved_bytes",
                            "cpu_user_usec",
                            "cpu_system_usec",
                            "memory_anon_peak_bytes",
                            "energy_joules",
                            "gpu_busy_percent",
                            "node",
                            "ntasks",
                            "restarts",
                            "time_limit_usec",
                            "array_job_id",
                            "array_index"})
        usage.set(key, record[key]);
    return to_json(usage.set("array", record["array"].is_null() ? Value() : Value::Object()));
}

/// A place in the order of records' ends.
struct EndPosition {
    int64_t end = INT64_MAX;
    int64_t arrival = INT64_MAX;

    static std::optional<EndPosition> parse(std::string_view text) {
        const auto [first, second] = cut(text, '/');
        const auto end = to_integer<int64_t>(first);
        const auto arrival = to_integer<int64_t>(second);
        return end && arrival ? std::optional(EndPosition{*end, *arrival}) : std::nullopt;
    }
};

std::string cursor_at(const Rows& row, const HistoryQuery& query) {
    return query.newest_first ? format("e{}/{}", row.integer(End), row.integer(Arrival))
           : query.by_arrival ? format("a{}", row.integer(Arrival))
                              : format("i{}", id_of(row));
}

/// "a123" by arrival, "i42.0" by id, "e1700000000000000/123" by end.
template <class Position>
Position read_cursor(const std::string& cursor, char order,
                     std::optional<Position> (*parse)(std::string_view)) {
    const auto position =
        cursor.starts_with(order) ? parse(std::string_view(cursor).substr(1)) : std::nullopt;
    if (!cursor.empty() && !position)
        fail_invalid("\"{}\" is not a cursor that this kind of query gave", cursor.substr(0, 64));
    return position.value_or(Position());
}

} // namespace

History::History(const std::string& path) : database_(path) {
    if (const int64_t version = database_.open_format(format_version); version < format_version)
        database_.transaction([&] {
            database_.execute(records_table);
            database_.execute(version == 0 ? documents_table : from_version_1);
            database_.execute(indexes);
        });
    database_.execute(slurm_members_table);
    database_.execute(
        format("CREATE INDEX IF NOT EXISTS jobs_by_name ON records (uid, name) WHERE {}",
               is_telling_job)
            .c_str());
    // Only now: dropping the old table would have taken the documents with it.
    database_.execute("PRAGMA foreign_keys = ON");
}

void History::add(const std::vector<Record>& records) {
    database_.transaction([&] {
        for (const Record& record : records) {
            // Without RETURNING, which RHEL 9's SQLite lacks.
            Rows added = database_.query(
                "INSERT OR IGNORE INTO records "
                "VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                record.id.job_number(), int64_t{record.id.step_number()},
                int64_t{record.id.command_number()}, int64_t{record.uid}, record.user, record.name,
                name_of(record.state), record.start.value_or(record.submitted).count(),
                record.end.value_or(record.submitted).count(), record.slurm_job_id.value_or(""),
                int64_t{record.restarts}, record.array_job.value_or(Id()).job_number(),
                int64_t{record.array_index.value_or(0)});
            added.next();
            if (database_.number("SELECT changes()") == 0)
                continue;
            const int64_t arrival = database_.number("SELECT last_insert_rowid()");
            database_
                .query("INSERT INTO documents VALUES (?, ?)", arrival, to_json(to_value(record)))
                .next();
            if (const auto leader = record.slurm.leader(); leader && !record.id.is_step())
                database_
                    .query("INSERT INTO slurm_members VALUES (?, ?, ?)", arrival, *leader,
                           record.slurm_job_id.value_or(""))
                    .next();
        }
    });
}

std::string History::document(int64_t arrival) {
    Rows row = database_.query("SELECT json FROM documents WHERE arrival = ?", arrival);
    if (!row.next())
        fail(ErrorKind::Failed, "record {} has lost its document", arrival);
    return std::string(row.text(0));
}

std::optional<Record> History::latest_run(const Id& id) {
    Rows row = database_.query(
        "SELECT arrival FROM records WHERE (job, step, command) = (?, ?, ?) ORDER BY restarts DESC",
        id.job_number(), int64_t{id.step_number()}, int64_t{id.command_number()});
    return row.next() ? std::optional(from_value<Record>(
                            parse_json(document(row.integer(0)), Nulls::Dropped)))
                      : std::nullopt;
}

std::vector<Record> History::latest_jobs(uid_t uid, const std::string& name) {
    static const std::string select =
        format("SELECT arrival FROM records WHERE (uid, name) = (?, ?) AND {} "
               "ORDER BY arrival DESC LIMIT 20",
               is_telling_job);
    std::vector<Record> jobs;
    for (Rows row = database_.query(select.c_str(), int64_t{uid}, name); row.next();)
        jobs.push_back(from_value<Record>(parse_json(document(row.integer(0)), Nulls::Dropped)));
    return jobs;
}

std::optional<Id> History::job_of_element(const Id& element) {
    Rows row = database_.query(
        "SELECT job FROM records WHERE array_job = ? AND array_job != 0 AND array_index = ?",
        element.job_number(), int64_t{element.command_number()});
    return row.next() ? std::optional(Id(row.integer(0))) : std::nullopt;
}

std::optional<Record> History::find(const Id& id) {
    const auto job = id.is_command() ? job_of_element(id) : std::nullopt;
    return latest_run(job ? id.within_element(*job) : id);
}

std::optional<int> History::restarts_of(const Id& job) {
    Rows row = database_.query(
        "SELECT restarts FROM records WHERE (job, step, command) = (?, -1, -1) ORDER BY 1 DESC",
        job.job_number());
    return row.next() ? std::optional(static_cast<int>(row.integer(0))) : std::nullopt;
}

std::map<int, Id> History::elements_among(const Id& array, const IndexSet& indices) {
    std::map<int, Id> elements;
    if (indices.empty())
        return elements;
    for (Rows row = database_.query("SELECT array_index, job FROM records WHERE array_job = ? AND "
                                    "array_job != 0 AND array_index >= ?",
                                    array.job_number(), int64_t{indices.front()});
         row.next();)
        if (const auto index = static_cast<int>(row.integer(0)); indices.has(index))
            elements.emplace(index, Id(row.integer(1)));
    return elements;
}

std::vector<PastRun> History::last_runs(const Id& job, const IndexSet* indices, size_t most) {
    std::vector<PastRun> runs;
    const auto take = [&](Rows row) {
        while (runs.size() <= most && row.next()) {
            const auto index = static_cast<int>(row.integer(3));
            if (indices && !indices->has(index))
                continue;
            runs.push_back({Id(row.integer(0)), static_cast<int>(row.integer(1))});
            if (row.integer(2) > 0)
                runs.back().element = Id(row.integer(2), 0, index);
        }
    };
    if (!indices)
        take(database_.query("SELECT job, max(restarts), array_job, array_index FROM records WHERE "
                             "(job, step, command) = (?, -1, -1) AND array_job != 0 GROUP BY job",
                             job.job_number()));
    take(database_.query("SELECT job, max(restarts), array_job, array_index FROM records WHERE "
                         "array_job = ? AND array_job != 0 AND array_index BETWEEN ? AND ? "
                         "GROUP BY array_index",
                         job.job_number(), int64_t{indices ? indices->front() : 0},
                         int64_t{indices ? indices->back() : INT_MAX}));
    return runs;
}

/// The highest job that one of the ids stands for.
int64_t History::last_job_of(const std::vector<Id>& ids) {
    int64_t last = 0;
    for (const Id& id : ids) {
        Rows row = database_.query(
            "SELECT coalesce(max(job), 0) FROM records WHERE array_job = ? AND array_job != 0",
            id.job_number());
        row.next();
        last = std::max({last, id.job_number(), row.integer(0)});
    }
    return last;
}

/// No lower job has a record that ended since then. Where many have, it is quicker not to know.
int64_t History::first_job_since(Usec since) {
    constexpr int64_t most_counted = 200'000;
    Rows row =
        database_.query("SELECT count(*), coalesce(min(job), ?) FROM (SELECT job FROM records "
                        "INDEXED BY records_by_end WHERE end_usec >= ? LIMIT ?)",
                        highest_job(), since.count(), most_counted);
    row.next();
    return row.integer(0) < most_counted ? row.integer(1) : 0;
}

HistoryPage History::query(const HistoryQuery& query, std::optional<uid_t> owner,
                           std::vector<Record> unfiled) {
    int64_t last_job = INT64_MAX;
    const bool by_id = !query.by_arrival && !query.newest_first;
    const auto select = [&] {
        if (query.newest_first) {
            const auto before = read_cursor<EndPosition>(query.cursor, 'e', EndPosition::parse);
            return database_.query(
                "SELECT * FROM records INDEXED BY records_by_end WHERE end_usec BETWEEN ? AND ? "
                "AND (end_usec, arrival) < (?, ?) ORDER BY end_usec DESC, arrival DESC",
                query.since.value_or(Usec::min()).count(), before.end, before.end, before.arrival);
        }
        if (query.by_arrival)
            return database_.query(
                "SELECT * FROM records WHERE arrival > ? ORDER BY arrival",
                read_cursor<int64_t>(query.cursor, 'a', [](std::string_view text) {
                    return to_integer<int64_t>(text);
                }));
        Id after = read_cursor<Id>(query.cursor, 'i', Id::try_parse);
        if (!query.ids.empty()) {
            const Id first = *std::min_element(query.ids.begin(), query.ids.end());
            last_job = last_job_of(query.ids);
            after = std::max(after, first.command(first.command_number() - 1));
        } else if (query.since && query.cursor.empty() && query.slurm_job_id.empty()) {
            const Id first(first_job_since(*query.since));
            after = std::max(after, first.command(first.command_number() - 1));
        }
        const int64_t step = after.step_number();
        if (!query.slurm_job_id.empty())
            return database_.query(
                "SELECT * FROM records INDEXED BY records_by_slurm_job WHERE slurm_job IN "
                "(SELECT ? UNION SELECT member FROM slurm_members WHERE leader = ?) "
                "AND slurm_job != '' AND (job, step) > (?, ?) ORDER BY job, step",
                query.slurm_job_id, query.slurm_members ? query.slurm_job_id : "",
                after.job_number(), step);
        return database_.query(
            "SELECT * FROM records WHERE (job, step, command) > (?, ?, ?) AND job <= ? "
            "ORDER BY job, step, command, restarts",
            after.job_number(), step, int64_t{after.command_number()}, last_job);
    };

    HistoryPage page{"[", query.cursor.empty() && query.by_arrival ? "a0" : query.cursor};
    int appended = 0;
    const auto append = [&](const std::string& json) {
        ++appended;
        page.records.append(page.records.size() > 1 ? "," : "")
            .append(query.usage_only ? reduce_to_usage(json) : json);
    };
    std::erase_if(unfiled, [&](const Record& record) {
        return !by_id || (owner && record.uid != *owner) ||
               record.id <= read_cursor<Id>(query.cursor, 'i', Id::try_parse) ||
               !query.matches(searchable(record));
    });
    std::ranges::sort(unfiled, std::greater(), &Record::id);
    const auto append_unfiled = [&](const Id& last) {
        for (; !unfiled.empty() && unfiled.back().id <= last; unfiled.pop_back())
            append(to_json(to_value(unfiled.back())));
    };
    const bool shows_usage = query.others_usage && !query.is_private();
    Rows row = select();
    for (int scanned = 0; row.next(); ++scanned) {
        // The runs of one id share a cursor, so no page ends between them.
        std::string cursor = cursor_at(row, query);
        page.more = (scanned >= most_scanned || page.records.size() > largest_page ||
                     appended >= query.limit.value_or(INT_MAX)) &&
                    cursor != page.cursor;
        if (page.more)
            break;
        if (cursor != page.cursor && by_id)
            append_unfiled(id_of(row).command(id_of(row).command_number() - 1));
        page.cursor = std::move(cursor);
        Searchable found = searchable(row);
        if (by_id)
            found.slurm_leader = query.slurm_job_id; // No other row was selected.
        const bool may_read = !owner || row.integer(Uid) == *owner;
        if ((may_read || (shows_usage && !found.id.is_step())) && query.matches(found)) {
            const std::string json = document(row.integer(Arrival));
            append(may_read ? json : reduce_to_usage(json));
        }
    }
    if (by_id)
        append_unfiled(page.more ? read_cursor<Id>(page.cursor, 'i', Id::try_parse)
                                 : Id(INT64_MAX));
    page.records += "]";
    return page;
}

int64_t History::highest_job() {
    Rows row = database_.query("SELECT coalesce(max(job), 0) FROM records");
    row.next();
    return row.integer(0);
}

int64_t History::expire(Usec before) {
    database_
        .query("DELETE FROM records WHERE arrival IN (SELECT arrival FROM records WHERE end_usec < "
               "? LIMIT 5000)",
               before.count())
        .next();
    const int64_t removed = database_.number("SELECT changes()");
    database_.execute("PRAGMA incremental_vacuum");
    return removed;
}

void History::shrink() {
    // A file from version 1 can shrink only once it has been rewritten, which is worth it only for
    // a good part of it. The copy must not be made in memory.
    if (database_.number("PRAGMA auto_vacuum") == 0 &&
        database_.number("PRAGMA freelist_count") * 4 >= database_.number("PRAGMA page_count"))
        database_.execute("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA temp_store = FILE; VACUUM; "
                          "PRAGMA temp_store = MEMORY");
    database_.execute("PRAGMA wal_checkpoint(TRUNCATE)");
}

} // namespace corral
