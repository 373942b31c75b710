#include "helper/sweep/feeder.h"

#include "base/channel.h"
#include "base/paths.h"
#include "base/program.h"

#include <unistd.h>

#include <climits>
#include <csignal>

namespace corral::sweep {

Feeder::Feeder(Options options) : options_(std::move(options)) {
    const std::string scratch = environment_or("CORRAL_SCRATCH", "/var/tmp");
    for (int slot = 0; slot < options_.slots; ++slot) {
        idle_.push_back({{}, {options_.output, STDOUT_FILENO, scratch}, {}});
        if (options_.error.empty() || options_.error != options_.output)
            idle_.back().error.emplace(options_.error, STDERR_FILENO, scratch);
    }
}

int Feeder::run() {
    // These are meant for the commands.
    for (const int signal : {SIGUSR1, SIGUSR2, SIGALRM})
        std::signal(signal, SIG_IGN);
    std::vector<Watch> watches;
    for (const int signal : {SIGHUP, SIGINT, SIGTERM})
        watches.push_back(loop_.on_signal(signal, [this, signal] {
            interruption_ = signal; // The commands have had it too.
            fill_slots();
        }));
    watches.push_back(loop_.on_io(keeper_socket, EPOLLIN, [this] { on_result(); }));
    if (isatty(STDERR_FILENO))
        watches.push_back(loop_.every(250ms, [this] { show_progress(); }));
    fill_slots();
    loop_.run();

    clear_progress();
    for (const std::string& line : tally_.failures())
        complain(line);
    if (failure_)
        complain(*failure_);
    complain(tally_.summary());
    const int status = interruption_ ? 128 + *interruption_
                       : failure_    ? exit_corral_failed
                                     : tally_.exit_status();
    if (status != 0)
        complain(format("to run only what has not completed, add --resume {}", options_.sweep.id));
    return status;
}

void Feeder::read_input() {
    char data[64 << 10];
    const ssize_t count = read(STDIN_FILENO, data, sizeof data);
    if (count >= 0)
        commands_.add({data, static_cast<size_t>(count)});
    else if (errno != EAGAIN)
        failure_ = "cannot read the commands: " + describe_errno(errno);
    fill_slots();
}

void Feeder::fill_slots() {
    const auto stopping = [this] { return failure_ || interruption_; };
    try {
        for (std::optional<std::string> command;
             !stopping() && !idle_.empty() && (command = commands_.next());) {
            if (next_index_ == INT_MAX)
                fail(ErrorKind::LimitExceeded, "a sweep has at most {} commands", INT_MAX);
            if (const int index = next_index_++; options_.is_done(index, *command))
                tally_.add_skipped();
            else
                order(index, std::move(*command));
        }
    } catch (const Error& error) {
        failure_ = error.what();
    }
    if (stopping() || idle_.empty() || commands_.ended())
        input_.reset();
    else if (!input_)
        input_ = loop_.on_readable(STDIN_FILENO, [this] { read_input(); });
    if (!input_ && running_.empty())
        loop_.stop();
}

void Feeder::order(int index, std::string command) {
    Slot& slot = idle_.back();
    slot.order = {index, std::move(command), {}};
    for (CommandOutput* stream : {&slot.output, slot.error ? &*slot.error : nullptr})
        if (auto path = stream ? stream->open(options_.sweep, index) : std::nullopt)
            slot.order.output_files.push_back(std::move(*path));
    if (!await_send(keeper_socket, slot.order.encode(),
                    {slot.output.fd(), (slot.error ? *slot.error : slot.output).fd()}))
        fail(ErrorKind::Failed, "the step keeper has gone");
    running_.emplace(index, std::move(slot));
    idle_.pop_back();
}

void Feeder::on_result() {
    auto packet = await_packet(keeper_socket, largest_letter_packet);
    if (!packet)
        fail(ErrorKind::Failed, "the step keeper has gone");
    const auto result = unseal(std::move(*packet)).as<Result>();
    auto ended = running_.extract(result ? result->index : -1);
    if (!ended)
        return;
    tally_.add(*result, ended.mapped().order.command);
    pass_output_on(ended.mapped());
    idle_.push_back(std::move(ended.mapped()));
    fill_slots();
}

void Feeder::pass_output_on(Slot& slot) {
    if (progress_shown_ && (slot.output.holds_any() || (slot.error && slot.error->holds_any())))
        clear_progress();
    slot.output.close();
    if (slot.error)
        slot.error->close();
}

void Feeder::show_progress() {
    progress_shown_ = true;
    write_all(STDERR_FILENO, format("\r\x1b[K{}; {} running", tally_.summary(), running_.size()));
}

void Feeder::clear_progress() {
    if (std::exchange(progress_shown_, false))
        write_all(STDERR_FILENO, "\r\x1b[K");
}

} // namespace corral::sweep
