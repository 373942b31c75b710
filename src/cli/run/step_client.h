// The client's side of a step: hands over its streams, passes signals on, and awaits the result.
#pragma once

#include "base/channel.h"
#include "cli/run/keyboard_relay.h"
#include "cli/run/terminal_view.h"
#include "protocol/client.h"
#include "protocol/messages.h"

namespace corral::cli {

class StepClient {
public:
    struct Options {
        Id id;
        bool detach = false;
        bool pty = false;
        std::optional<Usec> patience;
        /// If set, it is called once the step has been admitted, and the tasks start after it.
        std::function<void()> prepare;
        /// Asks the daemon for a new socket. Empty if the job no longer waits in the queue.
        std::function<Fd()> rejoin;
    };

    StepClient(Fd socket, Options options);

    /// Until the step has ended; or if it is detached, until it runs or is known to be waiting.
    void run();

    /// Nothing for a detached step that is under way, or if the keepers all died.
    const std::optional<message::Ended>& result() const { return result_; }
    bool under_way() const { return under_way_; }

private:
    void listen(Fd socket);
    void watch_signals();
    void begin();
    void on_packet();
    void on_letter(const Letter& letter);
    void on_hang_up();
    void on_pending(const std::string& reason, bool may_leave);
    void on_progress(const message::Progressed& news);
    void forward(int signal);
    void stop_self();
    void say(ClientWord word, const std::vector<int>& fds = {}) const;

    Fd socket_;
    Options options_;
    EventLoop loop_;
    Watch socket_watch_;
    /// From when the job is known to wait in the queue until a keeper has spoken.
    bool queued_ = false;
    Fd lifeline_; ///< See message::Queued.
    std::vector<Watch> signals_;
    std::optional<KeyboardRelay> keyboard_;
    Fd terminal_socket_;
    std::optional<TerminalView> terminal_;
    Watch pending_notice_;
    Watch patience_;
    std::optional<Usec> last_interrupt_;
    bool begun_ = false;
    bool under_way_ = false;
    std::optional<message::Ended> result_;
};

} // namespace corral::cli
