// Owners for SQLite's connections and statements. Failures are thrown as Error.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

struct sqlite3;
struct sqlite3_stmt;

namespace corral {

/// Bytes that are not text.
struct Blob {
    std::string_view bytes;
};

/// One run of a prepared statement, which is reset when this goes.
class Rows {
public:
    Rows(sqlite3* database, sqlite3_stmt* statement);

    Rows& bind(int64_t value);
    Rows& bind(std::string_view text);
    Rows& bind(Blob bytes);
    /// Steps; false once there are no more rows.
    bool next();
    int64_t integer(int column) const;
    /// Of a blob too.
    std::string_view text(int column) const;

private:
    sqlite3* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
    int bound_ = 0;
};

class Database {
public:
    explicit Database(const std::string& path);

    void execute(const char* statements);
    /// All of the work or none of it.
    void transaction(const std::function<void()>& work);
    /// Sets the file up for durable commits, and gives its format's version: 0 if it is new.
    /// Throws, and alters nothing, if that is above `newest` or the file is another program's.
    int64_t open_format(int64_t newest);
    /// The first value that the statement gives, or 0.
    int64_t number(const char* statement);
    /// The statement is prepared once. Values only ever reach it as parameters.
    template <class... Values>
    Rows query(const char* statement, const Values&... values) {
        Rows rows(database_.get(), prepare(statement));
        (rows.bind(values), ...);
        return rows;
    }

private:
    sqlite3_stmt* prepare(const char* statement);

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
    std::map<std::string_view, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> prepared_;
};

} // namespace corral
