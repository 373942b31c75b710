// Structured entries in the journal; on stderr where there is no journal.
#pragma once

#include "base/duration.h"
#include "base/format.h"

#include <map>
#include <string>

namespace corral {

enum class Priority { Critical = 2, Error = 3, Warning = 4, Notice = 5, Info = 6, Debug = 7 };

/// As syslog numbers them. This process drops entries of a higher one. It starts as Info.
int log_level();
void set_log_level(int level);

/// A kind of event. Each has an entry in one of the catalogs in units/.
struct JournalEvent {
    const char* message_id;
    Priority priority;
};

/// Every value is made printable, so that nobody's text can forge a field or an escape code.
class JournalEntry {
public:
    JournalEntry(Priority priority, std::string_view message);
    JournalEntry(const JournalEvent& event, std::string_view message);

    JournalEntry& field(std::string_view name, std::string_view value);
    void send() const;

private:
    Priority priority_;
    std::string message_;
    std::string fields_;
};

template <class... Args>
void log(Priority priority, FormatString<Args...> message, Args&&... args) {
    JournalEntry(priority, format(message, std::forward<Args>(args)...)).send();
}

/// Sends fields that are already in the journal's native form. Safe in a signal handler.
bool send_journal_datagram(std::string_view fields) noexcept;

/// Logs a fault once, then only counts it until it clears.
class FaultLog {
public:
    explicit FaultLog(JournalEvent event) : event_(event) {}

    /// `subject` is what is at fault, from a bounded set. A new message for it is logged anew.
    void report(const std::string& subject, const std::string& message);
    /// Logs the recovery and the count, if the subject was at fault.
    void clear(const std::string& subject);

    struct Fault {
        std::string message;
        int64_t count = 0;
    };
    const std::map<std::string, Fault>& active() const { return active_; }
    /// Every report so far, logged or not.
    int64_t total() const { return total_; }

private:
    JournalEvent event_;
    std::map<std::string, Fault> active_;
    int64_t total_ = 0;
};

} // namespace corral
