#include "helper/streams/output_relay.h"

#include "base/error.h"

#include <unistd.h>

namespace corral {

Fd OutputRelay::add_writer(LineSink& sink, int rank, std::string name) {
    Pipe pipe = make_pipe();
    set_nonblocking(pipe.read.get());
    const auto source =
        sources_.insert(sources_.end(), {std::move(pipe.read), {sink, rank}, std::move(name)});
    source->watch =
        loop_.on_io(source->pipe.get(), EPOLLIN, [this, source] { pump(source, false); });
    return std::move(pipe.write);
}

void OutputRelay::drain() {
    while (!sources_.empty())
        pump(sources_.begin(), true);
}

void OutputRelay::pump(std::list<Source>::iterator source, bool last_call) {
    const ssize_t count = read(source->pipe.get(), buffer_.data(), buffer_.size());
    if (count < 0 && errno == EAGAIN && !last_call)
        return;
    try {
        if (count > 0) {
            source->lines.add({buffer_.data(), static_cast<size_t>(count)});
            return;
        }
        source->lines.finish();
    } catch (const Error& error) {
        // Closing the pipe gives the task the SIGPIPE that it would have had without us.
        if (error.error_number() != EPIPE)
            failed_(format("cannot write to {}: {}", source->name,
                           describe_errno(error.error_number())));
    }
    sources_.erase(source);
}

} // namespace corral
