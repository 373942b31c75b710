#include "helper/sweep/feeder.h"

#include "base/paths.h"
#include "base/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

namespace corral::sweep {
namespace {

void tell_keeper(const std::string& packet, const std::vector<int>& fds = {}) {
    if (!await_send(keeper_socket, packet, fds))
        fail(ErrorKind::Failed, "the step keeper has gone");
}

Message hear_keeper() {
    auto packet = await_packet(keeper_socket, largest_message_packet);
    if (!packet)
        fail(ErrorKind::Failed, "the step keeper has gone");
    return unseal(std::move(*packet));
}

/// Only a regular file can be read ahead, and only a modest one is worth the wait.
std::optional<int> count_commands(int input) {
    constexpr off_t largest_counted = 64 << 20;
    struct stat file {};
    if (fstat(input, &file) < 0 || !S_ISREG(file.st_mode) || file.st_size > largest_counted)
        return std::nullopt;
    CommandList commands;
    int count = 0;
    char data[64 << 10];
    try {
        for (off_t at = lseek(input, 0, SEEK_CUR); !commands.ended();) {
            const ssize_t size = check(pread(input, data, sizeof data, at), "cannot read ahead");
            at += size;
            for (commands.add({data, static_cast<size_t>(size)}); commands.next();)
                ++count;
        }
    } catch (const Error&) {
        return std::nullopt; // It is reported when its turn comes.
    }
    return count;
}

} // namespace

Feeder::Slot::Slot(EventLoop& loop, const Options& options)
    : output(loop, options.output, environment_or("CORRAL_SCRATCH", "/var/tmp")) {
    if (options.error.empty() || options.error != options.output)
        error.emplace(loop, options.error, environment_or("CORRAL_SCRATCH", "/var/tmp"));
}

Feeder::Feeder(Options options)
    : options_(std::move(options)), numbering_(options_.recall()),
      ahead_(count_commands(STDIN_FILENO)) {
    for (int slot = 0; slot < options_.slots; ++slot)
        idle_.push_back(std::make_unique<Slot>(loop_, options_));
}

/// From here on, this process's stderr is for corral's own words.
Destinations Feeder::take_streams() {
    Message greeting = hear_keeper();
    const Greeting files = greeting.as<Greeting>().value();
    Destinations destinations(files.output, files.error);
    if (const Fd clients = greeting.take_fd())
        check(dup2(clients.get(), STDERR_FILENO), "cannot take the client's stderr");
    return destinations;
}

int Feeder::run() {
    ignore_users_signals();        // They are meant for the commands. A blocked one still arrives.
    std::signal(SIGXFSZ, SIG_IGN); // A file that is too large is then a failed write.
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
    return sum_up();
}

int Feeder::sum_up() {
    clear_progress();
    for (const std::string& line : outcomes_.failures())
        complain(line);
    if (failure_)
        complain(*failure_);
    if (numbering_.renumbered())
        complain("lines have moved since the sweep that this one resumes; each has kept its index, "
                 "and new ones have got free indices");
    complain(outcomes_.summary());
    const int status = interruption_          ? 128 + *interruption_
                       : failure_ || refused_ ? exit_corral_failed
                                              : outcomes_.exit_status();
    if (status != 0)
        complain(format("to run only what has not completed: corral map --resume {}",
                        options_.sweep.id));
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
    const auto stopping = [this] { return failure_ || interruption_ || refused_; };
    try {
        for (std::optional<NumberedCommand> command;
             !stopping() && !idle_.empty() && (command = numbering_.next(commands_));) {
            if (ahead_ > 0)
                --*ahead_;
            if (command->done)
                outcomes_.add_skipped();
            else
                order(command->index, std::move(command->text));
        }
    } catch (const Error& error) {
        failure_ = error.what();
    }
    if (commands_.ended() && !stopping() && !idle_.empty())
        ahead_ = 0;
    tell_count();
    if (stopping() || idle_.empty() || commands_.ended())
        input_.reset();
    else if (!input_)
        input_ = loop_.on_readable(STDIN_FILENO, [this] { read_input(); });
    if (!input_ && running_.empty())
        loop_.stop();
}

void Feeder::tell_count() {
    if (ahead_ && std::exchange(count_told_, ordered_ + *ahead_) != ordered_ + *ahead_)
        tell_keeper(Count{*count_told_}.encode());
}

void Feeder::order(int index, std::string command) {
    ++ordered_;
    Slot& slot = *idle_.back();
    slot.order = {index, std::move(command), {}};
    for (CommandOutput* stream : {&slot.output, slot.error ? &*slot.error : nullptr})
        if (auto path = stream ? stream->open(options_.sweep, index) : std::nullopt)
            slot.order.output_files.push_back(std::move(*path));
    const Fd output = slot.output.connect();
    const Fd error = slot.error ? slot.error->connect() : Fd();
    tell_keeper(slot.order.encode(), {output.get(), (error ? error : output).get()});
    running_.emplace(index, std::move(idle_.back()));
    idle_.pop_back();
}

void Feeder::on_result() {
    const Message message = hear_keeper();
    if (const auto room = message.as<Room>())
        room_ = room->commands;
    const auto result = message.as<Result>();
    if (!result || !running_.contains(result->index))
        return;
    Slot& slot = *running_.at(result->index);
    slot.output.finish();
    if (slot.error)
        slot.error->finish();
    refused_ = refused_ || !result->started;
    if (!result->started)
        release(result->index);
    else if (slot.output.failure())
        conclude(*result, &*slot.output.failure());
    else if (slot.error && slot.error->failure())
        conclude(*result, &*slot.error->failure());
    else
        pass_output_on(slot, *result);
}

void Feeder::pass_output_on(Slot& slot, const Result& result) {
    const int output = slot.output.held();
    const int error = slot.error ? slot.error->held() : -1;
    if (output < 0 && error < 0)
        return conclude(result, nullptr);
    clear_progress();
    ++passing_on_;
    writer_.post([=, this] { destinations_.pass_on(output, error); },
                 [=, this](const std::exception_ptr& failure) {
                     --passing_on_;
                     try {
                         if (failure)
                             std::rethrow_exception(failure);
                     } catch (const Error& unwritten) {
                         return conclude(result, &unwritten);
                     }
                     conclude(result, nullptr);
                 });
}

void Feeder::conclude(Result result, const Error* unwritten) {
    const Receipt receipt{result.index, unwritten ? std::max(unwritten->error_number(), 1) : 0};
    tell_keeper(receipt.encode());
    if (receipt.error == EPIPE)
        raise(SIGPIPE); // As any writer does whose reader has had enough.
    if (unwritten) {
        result = {result.index, State::Failed, exit_corral_failed, receipt.failure().reason};
        failure_ = failure_.value_or(unwritten->what());
    }
    outcomes_.add(result, running_.at(result.index)->order.command);
    release(result.index);
}

void Feeder::release(int index) {
    Slot& slot = *idle_.emplace_back(std::move(running_.extract(index).mapped()));
    slot.output.discard();
    if (slot.error)
        slot.error->discard();
    fill_slots();
}

void Feeder::show_progress() {
    if (passing_on_ > 0)
        return;
    progress_shown_ = true;
    const auto running = std::min<int64_t>(std::ssize(running_), room_);
    const Tally tally{count_told_, ordered_ - std::ssize(running_), 0, running};
    const auto left = tally.time_to_go(monotonic_now() - began_);
    write_all(STDERR_FILENO,
              format("\r\x1b[K{}; {} running{}", outcomes_.summary(), running,
                     left > 1s ? format("; {} to go", format_duration(*left - *left % 1s)) : ""));
}

void Feeder::clear_progress() {
    if (std::exchange(progress_shown_, false))
        write_all(STDERR_FILENO, "\r\x1b[K");
}

} // namespace corral::sweep
