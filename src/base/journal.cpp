#include "base/journal.h"

#include "base/fd.h"
#include "base/text.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <cerrno>
#include <cstdio>

namespace corral {
namespace {

constexpr size_t longest_field = 4096;
constexpr JournalEvent fault_cleared{"5b0f6c1de3a94a7c8d1f20b6a4e97c35", Priority::Notice};

std::atomic<int> highest_level = static_cast<int>(Priority::Info);

} // namespace

int log_level() {
    return highest_level;
}

void set_log_level(int level) {
    highest_level = level;
}

JournalEntry::JournalEntry(Priority priority, std::string_view message)
    : priority_(priority), message_(message) {
    field("MESSAGE", message);
    field("PRIORITY", std::to_string(static_cast<int>(priority)));
    field("SYSLOG_IDENTIFIER", program_invocation_short_name);
}

JournalEntry::JournalEntry(const JournalEvent& event, std::string_view message)
    : JournalEntry(event.priority, message) {
    field("MESSAGE_ID", event.message_id);
}

JournalEntry& JournalEntry::field(std::string_view name, std::string_view value) {
    fields_ += format("{}={}\n", name, ellipsize(printable(value), longest_field));
    return *this;
}

void JournalEntry::send() const {
    if (static_cast<int>(priority_) <= log_level() && !send_journal_datagram(fields_))
        std::fprintf(stderr, "%s: %s\n", program_invocation_short_name,
                     printable(message_).c_str());
}

// Not sd_journal_send: it caches a descriptor that a forked keeper can neither keep nor close
// safely, and it waits without limit for a stuck journald.
bool send_journal_datagram(std::string_view fields) noexcept {
    const sockaddr_un address{AF_UNIX, "/run/systemd/journal/socket"};
    const timeval patience{1, 0};
    const Fd journal(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    setsockopt(journal.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return sendto(journal.get(), fields.data(), fields.size(), MSG_NOSIGNAL,
                  reinterpret_cast<const sockaddr*>(&address), sizeof address) >= 0;
}

void FaultLog::report(const std::string& subject, const std::string& message) {
    Fault& fault = active_[subject];
    ++total_;
    ++fault.count;
    if (std::exchange(fault.message, message) != message)
        JournalEntry(event_, message).field("CORRAL_FAULT", subject).send();
}

void FaultLog::clear(const std::string& subject) {
    const auto fault = active_.extract(subject);
    if (!fault)
        return;
    const auto count = static_cast<size_t>(fault.mapped().count);
    JournalEntry(fault_cleared,
                 format("{} works again, after {}", subject, count_of(count, "fault")))
        .field("CORRAL_FAULT", subject)
        .field("CORRAL_FAULT_COUNT", std::to_string(count))
        .send();
}

} // namespace corral
