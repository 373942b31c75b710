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
    : socket_(std::move(socket)), options_(std::move(options)),
      socket_watch_(loop_.on_io(socket_.get(), EPOLLIN, [this] { on_packet(); })) {}

void StepClient::run() {
    if (!options_.prepare)
        begin();
    if (options_.patience)
        patience_ = loop_.after(*options_.patience, [this] {
            fail(ErrorKind::Busy, "{} could not start within {}", options_.id.title(),
                 format_duration(*options_.patience));
        });
    loop_.run();
    if (terminal_)
        terminal_->drain();
    terminal_.reset();
}

void StepClient::begin() {
    begun_ = true;
    if (options_.detach)
        return say({ClientWord::Verb::Begin});

    // What nohup, or the shell's "&", has set to be ignored stays ignored.
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
        if (!is_ignored(signal))
            signals_.push_back(loop_.on_signal(signal, [this, signal] { forward(signal); }));
    if (!is_ignored(SIGTSTP))
        signals_.push_back(loop_.on_signal(SIGTSTP, [this] { stop_self(); }));
    std::signal(SIGPIPE, SIG_IGN);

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
        return loop_.stop();
    if (delivery != Delivery::Done)
        return;
    const Letter letter = unseal(std::move(packet));
    if (const auto news = letter.as<message::Progressed>())
        on_progress(*news);
    else if (auto ended = letter.as<message::Ended>())
        result_ = std::move(ended);
}

void StepClient::on_progress(const message::Progressed& news) {
    const Phase phase = news.progress.phase;
    const std::string notice = format("{} is {}", options_.id.title(), news.progress.reason);
    if (phase == Phase::Pending && options_.detach && begun_ && !options_.patience) {
        complain(notice);
        under_way_ = true;
    } else if (phase == Phase::Pending && !pending_notice_) {
        pending_notice_ = loop_.after(200ms, [notice] { complain(notice); });
    } else if (phase == Phase::Starting) {
        pending_notice_.reset();
        patience_.reset();
        if (!begun_) {
            options_.prepare();
            begin();
        }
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
