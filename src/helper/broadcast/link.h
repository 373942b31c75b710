// The connection to one peer further down: frames go out and reports come in, without blocking.
#pragma once

#include "base/event_loop.h"
#include "helper/broadcast/message.h"
#include "helper/broadcast/process.h"

#include <deque>

namespace corral::broadcast {

std::pair<Fd, Fd> make_stream_pair();

/// A relay on another host, or a receiver on this one.
struct Peer {
    /// Runs the command with the socket as its stdout, and as its stdin unless one is given.
    static Peer spawn(const std::vector<std::string>& command, int input = -1,
                      Process::Terminal terminal = Process::Terminal::Shared);

    /// Released last of all, once the peer has gone.
    std::shared_ptr<void> aftermath = nullptr;
    std::unique_ptr<Process> process = nullptr;
    Fd errors = {};
    Fd socket;
};

/// Bytes that several links send from one copy.
struct Parcel {
    std::string head;
    Buffer body;
};

class Link {
public:
    /// `changed` follows whatever happens on the link, and alone may destroy it.
    Link(EventLoop& loop, Peer peer, Reporter received, std::function<void()> changed);
    Link(const Link&) = delete;

    void send(std::shared_ptr<const Parcel> parcel);
    size_t backlog() const { return backlog_; }

    /// Counts a heartbeat, and ends the link if the peer has been silent for too long.
    void tick(const Route& route);
    /// Asks the peer's process to end, so that many can do so at once before they are waited for.
    void dismiss() const;
    /// Why the link has ended, if it has.
    const std::optional<std::string>& ended() const { return ended_; }
    bool has_process() const { return peer_.process != nullptr; }

private:
    void write();
    void read();
    void read_errors();
    std::string explain_end();

    Peer peer_;
    Reporter received_;
    std::deque<std::shared_ptr<const Parcel>> queue_;
    size_t sent_of_first_ = 0;
    size_t backlog_ = 0;
    bool writable_ = true;
    std::string partial_line_;
    std::string last_errors_;
    Usec silence_{};
    std::optional<std::string> ended_;
    Watch socket_watch_;
    Watch errors_watch_;
    Watch exit_watch_;
};

} // namespace corral::broadcast
