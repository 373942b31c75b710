#include "helper/streams/outputs.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

/// The steps that a task has launched write to its pipe too, and are ended only as it ends. This is
/// less than the second that a helper has after the grace.
constexpr Usec wait_for_other_writers = 500ms;

struct stat status_of(int fd) {
    struct stat status {};
    check(fstat(fd, &status), "cannot look at descriptor {}", fd);
    return status;
}

bool is_null_device(int fd) {
    const struct stat status = status_of(fd);
    return S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3);
}

Pipe make_raw_terminal() {
    constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    Pipe ends{Fd(check(posix_openpt(flags), "cannot make a terminal")), {}};
    check(unlockpt(ends.read.get()), "cannot make a terminal");
    ends.write.reset(check(ioctl(ends.read.get(), TIOCGPTPEER, flags), "cannot make a terminal"));
    termios modes{};
    tcgetattr(ends.write.get(), &modes);
    cfmakeraw(&modes);
    tcsetattr(ends.write.get(), TCSANOW, &modes);
    return ends;
}

} // namespace

Outputs::Outputs(EventLoop& loop, const StreamPlan& plan, const StreamFiles& files,
                 std::function<void(const std::string&)> failed)
    : loop_(loop), plan_(plan), files_(files), failed_(std::move(failed)) {}

std::pair<Fd, Fd> Outputs::connect(size_t rank) {
    const auto follow = [&](const Route& to, bool is_error) {
        if (!to.relay)
            return Fd::duplicate(to.fd);
        Pipe pipe = plan_.options.unbuffered && !is_error ? make_raw_terminal() : make_pipe();
        to.relay->add_writer(std::move(pipe.read), static_cast<int>(rank), is_error);
        return std::move(pipe.write);
    };
    const Route output = route(rank, STDOUT_FILENO);
    const Route error = route(rank, STDERR_FILENO);
    Fd first = follow(output, false);
    // One pipe for both keeps them in the order in which they were written.
    Fd second = error.relay && error.relay == output.relay ? Fd::duplicate(first.get())
                                                           : follow(error, true);
    return {std::move(first), std::move(second)};
}

Outputs::Route Outputs::route(size_t rank, int stream) {
    const std::string& target = plan_.ranks[rank][static_cast<size_t>(stream)];
    if (target == StreamPlan::none)
        return {.fd = null_.get()};
    if (target == StreamPlan::journal)
        return route_to_journal(stream);
    if (target == StreamPlan::client && (!relays_client_ || is_null_device(stream)))
        return {.fd = stream};
    if (target == StreamPlan::client)
        return {&relay_to(stream, stream == STDOUT_FILENO ? "stdout" : "stderr")};
    const int file = files_.output(target);
    OutputRelay& relay = relay_to(file, target);
    if (stream == STDERR_FILENO)
        logs_.insert(&relay);
    return plan_.relays_files || plan_.options.label ? Route{&relay} : Route{.fd = file};
}

Outputs::Route Outputs::route_to_journal(int stream) {
    if (!journal_)
        journal_.emplace(plan_.step);
    OutputRelay& relay =
        add_relay(std::make_unique<JournalSink>(*journal_, stream == STDERR_FILENO), "the journal");
    if (stream == STDERR_FILENO && logs_.empty())
        logs_.insert(&relay);
    return {&relay};
}

OutputRelay& Outputs::relay_to(int fd, const std::string& name) {
    const struct stat status = status_of(fd);
    OutputRelay*& relay = by_file_[{status.st_dev, status.st_ino}];
    if (!relay) {
        const auto ranks = plan_.options.label ? std::optional(plan_.ranks.size()) : std::nullopt;
        relay = &add_relay(std::make_unique<DescriptorSink>(
                               fd, ranks, plan_.followable && S_ISREG(status.st_mode)),
                           name);
    }
    return *relay;
}

OutputRelay& Outputs::add_relay(std::unique_ptr<Sink> sink, const std::string& name) {
    const auto failed = [this, name](int error_number) {
        if (!plan_.is_script)
            failed_(format("cannot write to {}: {}", name, describe_errno(error_number)));
    };
    return relays_.emplace_back(loop_, std::move(sink), plan_.followable ? &followers_ : nullptr,
                                OutputRelay::Handlers{failed, [this] { finish_if_idle(); }});
}

void Outputs::remark(const std::string& text) {
    for (OutputRelay& relay : relays_)
        if (logs_.contains(&relay))
            relay.remark(text);
}

void Outputs::finish(std::vector<std::string> remarks, EventLoop::Callback done) {
    remarks_ = std::move(remarks);
    done_ = std::move(done);
    last_call_ = loop_.after(wait_for_other_writers, [this] { finish_now(); });
    finish_if_idle();
}

void Outputs::finish_if_idle() {
    if (last_call_ && std::ranges::all_of(relays_, &OutputRelay::idle))
        finish_now();
}

void Outputs::finish_now() {
    last_call_.reset();
    for (OutputRelay& relay : relays_)
        relay.drain();
    for (OutputRelay& relay : relays_)
        relay.finish(logs_.contains(&relay) ? remarks_ : std::vector<std::string>());
    done_();
}

} // namespace corral
