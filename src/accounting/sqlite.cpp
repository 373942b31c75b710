#include "accounting/sqlite.h"

#include "base/error.h"

#include <sqlite3.h>

namespace corral {
namespace {

int check_sqlite(sqlite3* database, int result) {
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        fail(ErrorKind::Failed, "{}", sqlite3_errmsg(database));
    return result;
}

} // namespace

Rows::Rows(sqlite3* database, sqlite3_stmt* statement)
    : database_(database), statement_(statement, sqlite3_reset) {}

Rows& Rows::bind(int64_t value) {
    check_sqlite(database_, sqlite3_bind_int64(statement_.get(), ++bound_, value));
    return *this;
}

Rows& Rows::bind(std::string_view text) {
    check_sqlite(database_,
                 sqlite3_bind_text64(statement_.get(), ++bound_, text.empty() ? "" : text.data(),
                                     text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
    return *this;
}

Rows& Rows::bind(Blob blob) {
    check_sqlite(database_, sqlite3_bind_blob64(statement_.get(), ++bound_, blob.bytes.data(),
                                                blob.bytes.size(), SQLITE_TRANSIENT));
    return *this;
}

bool Rows::next() {
    return check_sqlite(database_, sqlite3_step(statement_.get())) == SQLITE_ROW;
}

int64_t Rows::integer(int column) const {
    return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Rows::text(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const std::string& path) : database_(nullptr, sqlite3_close) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open(path.c_str(), &opened);
    database_.reset(opened);
    check_sqlite(opened, result);
    sqlite3_busy_timeout(opened, 2000);
}

void Database::execute(const char* statements) {
    check_sqlite(database_.get(),
                 sqlite3_exec(database_.get(), statements, nullptr, nullptr, nullptr));
}

void Database::transaction(const std::function<void()>& work) {
    query("BEGIN IMMEDIATE").next();
    try {
        work();
        query("COMMIT").next();
    } catch (const Error&) {
        if (sqlite3_get_autocommit(database_.get()) == 0)
            execute("ROLLBACK");
        throw;
    }
}

int64_t Database::number(const char* statement) {
    Rows rows = query(statement);
    return rows.next() ? rows.integer(0) : 0;
}

int64_t Database::open_format(int64_t newest) {
    const int64_t version = number("PRAGMA user_version");
    if (version > newest)
        fail(ErrorKind::Unsupported, "its format is version {}, and this corral knows only {}",
             version, newest);
    if (version == 0 && number("SELECT count(*) FROM sqlite_master") > 0)
        fail(ErrorKind::Unsupported, "it is some other program's database");
    // Only a new file can be made to give back the space of what is deleted.
    execute(version == 0 ? "PRAGMA auto_vacuum = INCREMENTAL" : "");
    execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY");
    return version;
}

sqlite3_stmt* Database::prepare(const char* statement) {
    auto found = prepared_.find(statement);
    if (found == prepared_.end()) {
        sqlite3_stmt* prepared = nullptr;
        check_sqlite(database_.get(),
                     sqlite3_prepare_v2(database_.get(), statement, -1, &prepared, nullptr));
        found = prepared_.try_emplace(statement, prepared, sqlite3_finalize).first;
    }
    return found->second.get();
}

} // namespace corral
