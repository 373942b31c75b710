#include "accounting/history.h"

#include "base/enum_names.h"
#include "base/text.h"
#include "base/value.h"

#include <algorithm>

namespace corral {
namespace {

constexpr int64_t format_version = 1;

// Documents are kept apart, so that a search reads few pages.
constexpr const char* schema = R"(
    BEGIN IMMEDIATE;
    CREATE TABLE records (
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
        UNIQUE (job, step, command));
    CREATE INDEX records_by_slurm_job ON records (slurm_job, job, step) WHERE slurm_job != '';
    CREATE INDEX records_by_end ON records (end_usec);
    CREATE TABLE documents (
        arrival INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
        json TEXT NOT NULL);
    PRAGMA user_version = 1;
    COMMIT;
)";

enum Column { Arrival, Job, Step, Command, Uid, User, Name, StateName, Begin, End, SlurmJob };

constexpr int most_scanned = 20'000;
constexpr size_t largest_page = 512 << 10;

Id id_of(const Rows& row) {
    return Id(row.integer(Job), static_cast<int>(row.integer(Step)),
              static_cast<int>(row.integer(Command)));
}

Searchable searchable(const Rows& row) {
    return {
        id_of(row),          row.integer(Uid),         row.text(User),         row.text(Name),
        row.text(StateName), Usec(row.integer(Begin)), Usec(row.integer(End)), row.text(SlurmJob)};
}

/// "a123" by arrival, "i42.0" by id.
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
    const auto number = [this](const char* statement) {
        Rows rows = database_.query(statement);
        return rows.next() ? rows.integer(0) : 0;
    };
    const int64_t version = number("PRAGMA user_version");
    if (version > format_version)
        fail(ErrorKind::Unsupported, "its format is version {}, and this corral knows only {}",
             version, format_version);
    if (version == 0 && number("SELECT count(*) FROM sqlite_master") > 0)
        fail(ErrorKind::Unsupported, "it is some other program's database");
    database_.execute(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
        "PRAGMA temp_store = MEMORY");
    if (version == 0)
        database_.execute(schema);
}

void History::add(const std::vector<Record>& records) {
    database_.execute("BEGIN IMMEDIATE");
    try {
        for (const Record& record : records) {
            const std::string slurm_job = record.slurm_job_id.value_or("");
            Rows added = database_.query("INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, ?, "
                                         "?, ?, ?, ?, ?, ?) RETURNING arrival",
                                         record.id.job_number(), int64_t{record.id.step_number()},
                                         int64_t{record.id.command_number()}, int64_t{record.uid},
                                         record.user, record.name, name_of(record.state),
                                         record.start.value_or(record.submitted).count(),
                                         record.end.value_or(record.submitted).count(), slurm_job);
            if (added.next())
                database_
                    .query("INSERT INTO documents VALUES (?, ?)", added.integer(0),
                           to_json(to_value(record)))
                    .next();
        }
        database_.execute("COMMIT");
    } catch (const Error&) {
        try {
            database_.execute("ROLLBACK");
        } catch (const Error&) { // SQLite has done it itself.
        }
        throw;
    }
}

std::string History::document(int64_t arrival) {
    Rows row = database_.query("SELECT json FROM documents WHERE arrival = ?", arrival);
    if (!row.next())
        fail(ErrorKind::Failed, "record {} has lost its document", arrival);
    return std::string(row.text(0));
}

std::optional<Record> History::find(const Id& id) {
    Rows row =
        database_.query("SELECT arrival FROM records WHERE (job, step, command) = (?, ?, ?)",
                        id.job_number(), int64_t{id.step_number()}, int64_t{id.command_number()});
    return row.next() ? std::optional(from_value<Record>(parse_json(document(row.integer(0)))))
                      : std::nullopt;
}

HistoryPage History::query(const HistoryQuery& query, std::optional<uid_t> owner) {
    int64_t last_job = INT64_MAX;
    const auto select = [&] {
        if (query.by_arrival)
            return database_.query(
                "SELECT * FROM records WHERE arrival > ? ORDER BY arrival",
                read_cursor<int64_t>(query.cursor, 'a', [](std::string_view text) {
                    return to_integer<int64_t>(text);
                }));
        Id after = read_cursor<Id>(query.cursor, 'i', Id::try_parse);
        if (!query.ids.empty()) {
            const Id first = *std::min_element(query.ids.begin(), query.ids.end());
            last_job = std::max_element(query.ids.begin(), query.ids.end())->job_number();
            after = std::max(after, first.command(first.command_number() - 1));
        }
        const int64_t step = after.step_number();
        if (!query.slurm_job_id.empty())
            return database_.query("SELECT * FROM records WHERE slurm_job = ? AND slurm_job != '' "
                                   "AND (job, step) > (?, ?) ORDER BY job, step",
                                   query.slurm_job_id, after.job_number(), step);
        return database_.query(
            "SELECT * FROM records WHERE (job, step, command) > (?, ?, ?) AND job <= ? "
            "ORDER BY job, step, command",
            after.job_number(), step, int64_t{after.command_number()}, last_job);
    };

    HistoryPage page{"[", query.cursor.empty() && query.by_arrival ? "a0" : query.cursor};
    Rows row = select();
    for (int scanned = 0; row.next(); ++scanned) {
        page.more = scanned == most_scanned || page.records.size() > largest_page;
        if (page.more)
            break;
        page.cursor =
            query.by_arrival ? format("a{}", row.integer(Arrival)) : format("i{}", id_of(row));
        if ((!owner || row.integer(Uid) == *owner) && query.matches(searchable(row)))
            page.records.append(page.records.size() > 1 ? "," : "")
                .append(document(row.integer(Arrival)));
    }
    page.records += "]";
    return page;
}

int64_t History::highest_job() {
    Rows row = database_.query("SELECT coalesce(max(job), 0) FROM records");
    row.next();
    return row.integer(0);
}

bool History::expire(Usec before) {
    database_
        .query("DELETE FROM records WHERE arrival IN (SELECT arrival FROM records WHERE end_usec < "
               "? LIMIT 5000)",
               before.count())
        .next();
    return database_.query("SELECT 1 FROM records WHERE end_usec < ?", before.count()).next();
}

} // namespace corral
