#include "cli/run/step_client.h"

#include "base/program.h"

#include <unistd.h>

#include <csignal>

namespace corral::cli {
namespace {

bool is_ignored(int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    return action.sa_handler == SIG_IGN;
}

} // namespace

StepClient::StepClient(Fd socket, Options options)
    : socket_(std::move(socket)), options_(std::move(options)) {}

void StepClient::listen(Fd socket) {
    socket_watch_.reset();
    socket_ = std::move(socket);
    socket_watch_ = loop_.on_io(socket_.get(), EPOLLIN, [this] { on_packet(); });
    begun_ = false;
    // If the job is in the queue, that has been said already.
    std::optional<Letter> first;
    if (Packet packet;
        receive_packet(socket_.get(), largest_letter_packet, packet) == Delivery::Done)
        first = unseal(std::move(packet));
    queued_ = first && first->as<message::Queued>();
    if (queued_)
        lifeline_ = first->take_fd();
    // A queued job's descriptors wait here: the kernel lets a user have only so many in flight.
    if (!options_.prepare && queued_ && (!options_.detach || options_.patience))
        watch_signals();
    else if (!options_.prepare)
        begin();
    if (first)
        on_letter(*first);
}

void StepClient::run() {
    if (options_.patience)
        patience_ = loop_.after(*options_.patience, [this] {
            fail(ErrorKind::Busy, "{} could not start within {}", options_.id.title(),
                 format_duration(*options_.patience));
        });
    listen(std::move(socket_));
    loop_.run();
    if (terminal_)
        terminal_->drain();
    terminal_.reset();
}

void StepClient::watch_signals() {
    if (options_.detach || !signals_.empty())
        return;
    // What nohup, or the shell's "&", has set to be ignored stays ignored.
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
        if (!is_ignored(signal))
            signals_.push_back(loop_.on_signal(signal, [this, signal] { forward(signal); }));
    if (!is_ignored(SIGTSTP))
        signals_.push_back(loop_.on_signal(SIGTSTP, [this] { stop_self(); }));
    std::signal(SIGPIPE, SIG_IGN);
}

void StepClient::begin() {
    begun_ = true;
    if (options_.detach)
        return say({ClientWord::Verb::Begin});
    watch_signals();
    if (options_.pty) {
        auto [ours, theirs] = make_socket_pair();
        terminal_socket_ = std::move(ours);
        return say({ClientWord::Verb::Begin}, {theirs.get()});
    }
    const Fd keys = isatty(STDIN_FILENO) ? keyboard_.emplace(loop_).take_reader() : Fd();
    say({ClientWord::Verb::Begin},
        {keys ? keys.get() : STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
}

void StepClient::say(ClientWord word, const std::vector<int>& fds) const {
    await_send(socket_.get(), word.encode(), fds);
}

void StepClient::on_packet() {
    Packet packet;
    const Delivery delivery = receive_packet(socket_.get(), largest_letter_packet, packet);
    // The socket closes once the step's CPUs are free, so the next command will find them so.
    if (delivery == Delivery::Closed)
        return on_hang_up();
    if (delivery == Delivery::Done)
        on_letter(unseal(std::move(packet)));
}

void StepClient::on_letter(const Letter& letter) {
    if (const auto news = letter.as<message::Progressed>())
        on_progress(*news);
    else if (auto ended = letter.as<message::Ended>())
        result_ = std::move(ended);
    else if (const auto wait = letter.as<message::Waiting>())
        on_pending(wait->reason, wait->detached);
}

void StepClient::on_hang_up() {
    if (!queued_ || result_)
        return loop_.stop();
    // There is nobody to pass a signal on to, so it ends this process, and with it the job.
    signals_.clear();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (Fd socket = options_.rejoin())
        listen(std::move(socket));
    else
        loop_.stop();
}

void StepClient::on_pending(const std::string& reason, bool may_leave) {
    const std::string notice = format("{} is {}", options_.id.title(), reason);
    if (may_leave) {
        complain(notice);
        under_way_ = true;
        loop_.stop();
    } else if (!pending_notice_ && !(options_.detach && begun_ && !options_.patience)) {
        pending_notice_ = loop_.after(200ms, [notice] { complain(notice); });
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

void StepClient::forward(int signal) {
    // A second Ctrl-C within a second ends tasks that shrug off the first.
    const Usec now = monotonic_now();
    const bool insists = signal == SIGINT && std::exchange(last_interrupt_, now) > now - 1s;
    say({insists ? ClientWord::Verb::Cancel : ClientWord::Verb::Signal, signal});
}

void StepClient::stop_self() {
    say({ClientWord::Verb::Signal, SIGSTOP});
    if (terminal_)
        terminal_->restore();
    raise(SIGSTOP);
    say({ClientWord::Verb::Signal, SIGCONT});
    if (terminal_)
        terminal_->make_raw();
    if (keyboard_ && under_way_)
        keyboard_->start();
}

} // namespace corral::cli
