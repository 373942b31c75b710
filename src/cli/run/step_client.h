// The client's side of a step: hands over its streams, passes signals on, and awaits the result.
#pragma once

#include "base/channel.h"
#include "cli/run/caught_signals.h"
#include "cli/run/keyboard_relay.h"
#include "cli/run/narrator.h"
#include "cli/run/own_streams.h"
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
        OwnStreams streams;
        /// If no task reads our stdin, what is typed is left for the shell.
        bool wants_input = true;
        /// Further descriptors of ours, for the tasks.
        std::set<int> lent = {};
    };

    StepClient(Fd socket, Narrator& narrator, Options options);

    /// Until the step has ended; or if it is detached, until it runs or is known to be waiting.
    void run();

    /// Nothing for a detached step that is under way, or if the keepers all died.
    const std::optional<message::Ended>& result() const { return result_; }
    bool under_way() const { return under_way_; }
    /// Whether this process got a SIGINT, and whether that was a Ctrl-C.
    bool interrupted() const { return last_interrupt_.has_value(); }
    bool interrupted_by_key() const { return interrupted_by_key_; }

private:
    void listen(Fd socket);
    void watch_signals();
    void begin();
    void on_packet();
    void on_message(const Message& message);
    void on_hang_up();
    void on_pending(const std::string& reason, bool may_leave);
    void on_progress(const message::Progressed& news);
    void on_failure(const message::TaskFailed& failure);
    void on_signal(const signalfd_siginfo& signal);
    void interrupt(bool by_key);
    void stop_self(int signal);
    void say(ClientWord word, const std::vector<int>& fds = {}) const;

    Fd socket_;
    Narrator& narrator_;
    Options options_;
    EventLoop loop_;
    Watch socket_watch_;
    /// From when the job is known to wait in the queue until a keeper has spoken.
    bool queued_ = false;
    Fd lifeline_; ///< See message::Queued.
    std::optional<CaughtSignals> signals_;
    std::optional<KeyboardRelay> keyboard_;
    Fd terminal_socket_;
    std::optional<TerminalView> terminal_;
    Watch pending_notice_;
    Watch patience_;
    std::vector<TaskRecord> failures_;
    Watch failure_notice_;
    std::optional<Usec> last_interrupt_;
    bool interrupted_by_key_ = false;
    /// Kept until the end, when the terminal is ours again and the tasks' output is complete.
    std::vector<std::string> remarks_;
    bool begun_ = false;
    bool under_way_ = false;
    std::optional<message::Ended> result_;
};

} // namespace corral::cli
