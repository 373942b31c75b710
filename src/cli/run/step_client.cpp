#include "cli/run/step_client.h"

#include "base/error_code.h"
#include "base/program.h"
#include "protocol/helper.h"
#include "protocol/signal_mark.h"

#include <unistd.h>

#include <csignal>

namespace corral::cli {

StepClient::StepClient(Fd socket, Narrator& narrator, Options options)
    : socket_(std::move(socket)), narrator_(narrator), options_(std::move(options)) {}

void StepClient::listen(Fd socket) {
    socket_watch_.reset();
    socket_ = std::move(socket);
    socket_watch_ = loop_.on_io(socket_.get(), EPOLLIN, [this] { on_packet(); });
    begun_ = false;
    // If the job is in the queue, that has been said already.
    std::optional<Message> first;
    if (Packet packet;
        receive_packet(socket_.get(), largest_message_packet, packet) == Delivery::Done)
        first = unseal(std::move(packet));
    queued_ = first && first->as<message::Queued>();
    if (queued_)
        lifeline_ = first->take_fd();
    // A queued job's descriptors wait here: the kernel lets a user have only so many in flight.
    const bool begins_later = options_.prepare || narrator_.speaks_first();
    if (!begins_later && queued_ && (!options_.detach || options_.patience))
        watch_signals();
    else if (!begins_later)
        begin();
    if (first)
        on_message(*first);
}

void StepClient::run() {
    if (options_.patience)
        patience_ = loop_.after(*options_.patience, [this] {
            fail(ErrorKind::Busy, ErrorCode::WouldWait, "{} could not start within {}",
                 options_.id.title(), format_duration(*options_.patience));
        });
    listen(std::move(socket_));
    loop_.run();
    if (terminal_)
        terminal_->drain();
    terminal_.reset();
    for (const std::string& remark : remarks_)
        complain(remark);
}

void StepClient::watch_signals() {
    if (options_.detach || signals_)
        return;
    signals_.emplace(loop_, options_.pty, [this](const signalfd_siginfo& got) { on_signal(got); });
    std::signal(SIGPIPE, SIG_IGN);
}

void StepClient::begin() {
    begun_ = true;
    if (options_.detach)
        return say({ClientWord::Verb::Begin});
    watch_signals();
    for (const int fd : options_.lent)
        say({ClientWord::Verb::Lend, fd}, {fd});
    if (options_.pty) {
        auto [ours, theirs] = make_socket_pair();
        terminal_socket_ = std::move(ours);
        return say({ClientWord::Verb::Begin}, {theirs.get()});
    }
    std::vector<int> fds{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    for (size_t stream = 0; stream < fds.size(); ++stream)
        if (options_.streams.at(stream))
            fds[stream] = options_.streams.at(stream).get();
    const Fd keys = options_.wants_input && isatty(fds[0])
                        ? keyboard_.emplace(loop_, fds[0]).take_reader()
                        : Fd();
    fds[0] = keys ? keys.get() : fds[0];
    say({ClientWord::Verb::Begin}, fds);
}

void StepClient::say(ClientWord word, const std::vector<int>& fds) const {
    await_send(socket_.get(), word.encode(), fds);
}

void StepClient::on_packet() {
    Packet packet;
    const Delivery delivery = receive_packet(socket_.get(), largest_message_packet, packet);
    // The socket closes once the step's CPUs are free, so the next command will find them so.
    if (delivery == Delivery::Closed)
        return on_hang_up();
    if (delivery == Delivery::Done)
        on_message(unseal(std::move(packet)));
}

void StepClient::on_message(const Message& message) {
    if (const auto news = message.as<message::Progressed>())
        on_progress(*news);
    else if (auto ended = message.as<message::Ended>())
        result_ = std::move(ended);
    else if (const auto wait = message.as<message::Waiting>())
        on_pending(wait->reason, wait->detached);
    else if (const auto remark = message.as<Remark>())
        remark->at_once ? complain(remark->text) : remarks_.push_back(remark->text);
    else if (const auto failure = message.as<message::TaskFailed>())
        on_failure(*failure);
}

/// Tasks that fail together are named together.
void StepClient::on_failure(const message::TaskFailed& failure) {
    TaskRecord& task = failures_.emplace_back();
    task.rank = failure.rank;
    task.outcome = failure.outcome;
    if (failures_.size() == 1)
        failure_notice_ =
            loop_.after(500ms, [this] { narrator_.failed(std::exchange(failures_, {})); });
}

void StepClient::on_hang_up() {
    if (!queued_ || result_)
        return loop_.stop();
    // There is nobody to pass a signal on to, so it ends this process, and with it the job.
    signals_.reset();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (Fd socket = options_.rejoin())
        listen(std::move(socket));
    else
        loop_.stop();
}

void StepClient::on_pending(const std::string& reason, bool may_leave) {
    const auto tell = [this, reason] { narrator_.waiting(options_.id, reason); };
    if (may_leave) {
        tell();
        under_way_ = true;
        loop_.stop();
    } else if (!pending_notice_ && !(options_.detach && begun_ && !options_.patience)) {
        pending_notice_ = loop_.after(200ms, tell);
    }
}

void StepClient::on_progress(const message::Progressed& news) {
    const Phase phase = news.progress.phase;
    queued_ = false;
    if (phase == Phase::Pending) {
        on_pending(news.progress.reason, options_.detach && begun_ && !options_.patience);
    } else if (phase == Phase::Starting) {
        pending_notice_.reset();
        patience_.reset();
        narrator_.starting(options_.id);
        if (!begun_ && options_.prepare)
            options_.prepare();
        if (!begun_)
            begin();
        if (terminal_socket_)
            terminal_.emplace(loop_, std::move(terminal_socket_), false, [] {});
    } else if (phase == Phase::Running) {
        under_way_ = true;
        if (keyboard_)
            keyboard_->start();
    }
    if (under_way_ && options_.detach)
        loop_.stop();
}

void StepClient::on_signal(const signalfd_siginfo& signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    // A step that waits is ended by whatever it is sent, and these two end no command.
    const bool is_harmless = number == SIGWINCH || number == SIGURG;
    // Within a job, "systemctl kill" has reached this step's tasks itself, if it was meant for
    // them.
    const bool from_systemd =
        signal.ssi_pid == 1 && environment_or("CORRAL_JOB_ID", "") == options_.id.job().text();
    if (bears_mark(signal, options_.id) || from_systemd || (is_harmless && !under_way_))
        return;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        stop_self(number);
    else if (number == SIGINT)
        interrupt(signal.ssi_code == SI_KERNEL);
    else
        say({ClientWord::Verb::Signal, number});
}

/// A second Ctrl-C within a second ends tasks that shrug off the first.
void StepClient::interrupt(bool by_key) {
    const Usec now = monotonic_now();
    const bool insists = std::exchange(last_interrupt_, now) > now - 1s;
    interrupted_by_key_ = by_key;
    say({insists ? ClientWord::Verb::Cancel : ClientWord::Verb::Signal, SIGINT});
}

/// The tasks get SIGSTOP, since the kernel drops the others for a group with no shell above it.
void StepClient::stop_self(int signal) {
    say({ClientWord::Verb::Signal, SIGSTOP});
    if (terminal_)
        terminal_->restore();
    suffer(signal);
    say({ClientWord::Verb::Signal, SIGCONT});
    if (terminal_)
        terminal_->make_raw();
    if (keyboard_ && under_way_)
        keyboard_->start();
}

} // namespace corral::cli
