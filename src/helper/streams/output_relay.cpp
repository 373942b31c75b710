#include "helper/streams/output_relay.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

constexpr size_t usual_pipe_size = 64 << 10;
constexpr int wide_pipe_size = 256 << 10;
/// The kernel gives a user 64 MiB of pipes in all, and tiny ones after that.
constexpr int most_wide_pipes = 16;

size_t unread_in(const Fd& pipe) {
    int unread = 0;
    ioctl(pipe.get(), FIONREAD, &unread);
    return static_cast<size_t>(unread);
}

} // namespace

OutputRelay::OutputRelay(EventLoop& loop, std::unique_ptr<Sink> sink, Followers* followers,
                         Handlers handlers)
    : loop_(loop), sink_(std::move(sink)), followers_(followers), handlers_(std::move(handlers)) {}

void OutputRelay::add_writer(Fd pipe, int rank, bool is_error) {
    set_nonblocking(pipe.get());
    const size_t writer = lines_.add_writer(rank);
    Source& source = sources_[writer] = {std::move(pipe), rank, is_error};
    source.watch = loop_.on_io(source.pipe.get(), EPOLLIN, [this, writer] { on_readable(writer); });
}

void OutputRelay::on_readable(size_t writer) {
    if (lines_.accepts(writer)) {
        attempt([&] { pump(writer); });
    } else {
        sources_.at(writer).watch.set_events(0);
        held_back_.push_back(writer);
    }
    if (!ticker_ && !idle())
        ticker_ = loop_.every(LineMerger::tick_interval, [this] {
            bool more = false;
            attempt([&] { more = lines_.tick(); });
            if (!more)
                ticker_.reset();
            after_change();
        });
    after_change();
}

size_t OutputRelay::pump(size_t writer) {
    Source& source = sources_.at(writer);
    char data[wide_pipe_size];
    const ssize_t count = read(source.pipe.get(), data, sizeof data);
    if (count < 0 && errno == EAGAIN)
        return 0;
    if (count <= 0) {
        sources_.erase(writer);
        lines_.close(writer);
        return 0;
    }
    const auto size = static_cast<size_t>(count);
    if (size >= usual_pipe_size)
        widen(source);
    if (followers_)
        followers_->show({source.rank, source.is_error, {data, size}});
    lines_.add(writer, {data, size});
    return size;
}

/// A task that fills its pipe gets a larger one, which spares both sides most of their wake-ups.
void OutputRelay::widen(Source& source) {
    if (!std::exchange(source.widened, true) && ++wide_pipes_ <= most_wide_pipes &&
        fcntl(source.pipe.get(), F_GETPIPE_SZ) < wide_pipe_size)
        fcntl(source.pipe.get(), F_SETPIPE_SZ, wide_pipe_size);
}

void OutputRelay::after_change() {
    std::erase_if(held_back_, [this](size_t writer) {
        const auto source = sources_.find(writer);
        if (source != sources_.end() && lines_.accepts(writer))
            source->second.watch.set_events(EPOLLIN);
        return source == sources_.end() || lines_.accepts(writer);
    });
    if (idle())
        handlers_.idle();
}

void OutputRelay::attempt(const std::function<void()>& work) {
    try {
        if (!failed_)
            work();
    } catch (const Error& error) {
        failed_ = true;
        if (error.error_number() != EPIPE)
            handlers_.failed(error.error_number());
        // Closing the pipes gives the tasks the SIGPIPE that they would have had without us.
        sources_.clear();
    }
}

void OutputRelay::drain() {
    ticker_.reset();
    attempt([this] {
        while (!sources_.empty()) {
            // If any is refused, one has its line open, and that one goes first.
            auto next = std::ranges::find_if(
                sources_, [this](const auto& source) { return lines_.accepts(source.first); });
            const size_t writer = next->first;
            for (size_t left = unread_in(next->second.pipe); left > 0;) {
                const size_t passed = pump(writer);
                left -= passed > 0 ? std::min(passed, left) : left;
            }
            if (sources_.erase(writer) > 0)
                lines_.close(writer);
        }
        lines_.finish();
    });
}

void OutputRelay::remark(const std::string& text) {
    attempt([&] { sink_->remark(text); });
}

void OutputRelay::finish(const std::vector<std::string>& remarks) {
    for (const std::string& text : remarks)
        remark(text);
    attempt([&] { sink_->finish(); });
}

} // namespace corral
