#include "helper/streams/journal_sink.h"

#include "base/error.h"
#include "base/text.h"
#include "job/events.h"

#include <endian.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace corral {
namespace {

/// Fits a datagram even if every byte has to be escaped.
constexpr size_t longest_entry = 32 << 10;
/// An unfinished line is held up to this length; a step may have thousands of them.
constexpr size_t longest_unsent = 4 << 10;

/// The longest start of the text, up to `most` bytes, that does not end within a UTF-8 character.
size_t whole_characters(std::string_view text, size_t most) {
    for (int back = 0; back < 3 && most < text.size() && (text[most] & 0xC0) == 0x80; ++back)
        --most;
    return std::min(most, text.size());
}

size_t next_entry_length(std::string_view text, bool one_line) {
    const std::string_view most = text.substr(0, longest_entry);
    const size_t lines = (one_line ? most.find('\n') : most.rfind('\n')) + 1;
    return lines > 0 ? lines : whole_characters(text, longest_entry);
}

} // namespace

StepJournal::StepJournal(const Id& step)
    : socket_(check(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot reach the journal")),
      step_fields_(format("MESSAGE_ID={}\nPRIORITY={}\nSYSLOG_IDENTIFIER={}\nCORRAL_JOB_ID={}\n"
                          "CORRAL_STEP_ID={}\nCORRAL_UID={}\n",
                          event::output.message_id, static_cast<int>(event::output.priority),
                          program_invocation_short_name, step.job(), step, getuid())) {}

void StepJournal::send(int rank, bool is_stderr, std::string_view text) {
    const std::string fields = format("{}CORRAL_PROCID={}\nCORRAL_STREAM={}\n", step_fields_, rank,
                                      is_stderr ? "stderr" : "stdout");
    const bool line_by_line = pace_.has_plenty(std::ranges::count(text, '\n'), monotonic_now());
    while (!text.empty()) {
        const size_t length = next_entry_length(text, line_by_line);
        send_entry(fields, text.substr(0, length));
        text.remove_prefix(length);
    }
}

void StepJournal::send_entry(std::string fields, std::string_view lines) {
    if (lines.ends_with('\n'))
        lines.remove_suffix(1);
    else
        fields += "CORRAL_CONTINUED=1\n";
    std::vector<std::string> shown = split(lines, '\n');
    for (std::string& line : shown)
        line = printable(line);
    // The form of a field that may hold newlines: its name, its size and its bytes.
    const std::string message = join(shown, "\n");
    const uint64_t size = htole64(message.size());
    fields.append("MESSAGE\n").append(reinterpret_cast<const char*>(&size), sizeof size);
    std::this_thread::sleep_for(pace_.spend(monotonic_now()));
    send_datagram(fields.append(message).append("\n"));
}

void StepJournal::send_datagram(std::string_view content) const {
    const sockaddr_un address{AF_UNIX, "/run/systemd/journal/socket"};
    check(sendto(socket_.get(), content.data(), content.size(), MSG_NOSIGNAL,
                 reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "cannot write");
}

/// journald takes datagrams in order, and ignores empty ones. With the smallest send buffer, the
/// socket is writable again only when no more than one is left unread.
void StepJournal::settle() const {
    const int smallest = 0;
    send_datagram({});
    send_datagram({});
    int usual = 0;
    socklen_t size = sizeof usual;
    getsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &usual, &size);
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &smallest, size);
    pollfd room{socket_.get(), POLLOUT, 0};
    poll(&room, 1, -1);
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &usual, size);
}

void JournalSink::write(int rank, std::string_view text) {
    unsent_ += text;
    size_t length = unsent_.rfind('\n') + 1;
    if (unsent_.size() - length > longest_unsent)
        length = whole_characters(unsent_, unsent_.size() - 1);
    journal_.send(rank, is_stderr_, std::string_view(unsent_).substr(0, length));
    unsent_.erase(0, length);
    unsent_.shrink_to_fit();
}

void JournalSink::remark(std::string_view text) {
    journal_.send(0, is_stderr_, format("corral: {}\n", text));
}

} // namespace corral
