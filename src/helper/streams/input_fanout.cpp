#include "helper/streams/input_fanout.h"

#include <unistd.h>

#include <cerrno>

namespace corral {

Fd InputFanout::add_reader() {
    Pipe pipe = make_pipe();
    set_nonblocking(pipe.write.get());
    readers_.push_back({std::move(pipe.write)});
    return std::move(pipe.read);
}

void InputFanout::await_source() {
    if (!readers_.empty())
        readable_ = loop_.on_readable(source_, [this] { read_source(); });
}

void InputFanout::read_source() {
    chunk_.resize(64 << 10);
    const ssize_t count = read(source_, chunk_.data(), chunk_.size());
    if (count < 0 && errno == EAGAIN)
        return;
    readable_.reset();
    if (count <= 0)
        return readers_.clear();
    chunk_.resize(static_cast<size_t>(count));
    unfed_ = readers_.size();
    for (auto reader = readers_.begin(); reader != readers_.end();) {
        reader->sent = 0;
        feed(reader++);
    }
}

void InputFanout::feed(std::list<Reader>::iterator reader) {
    const ssize_t count =
        write(reader->pipe.get(), chunk_.data() + reader->sent, chunk_.size() - reader->sent);
    reader->sent += static_cast<size_t>(std::max<ssize_t>(count, 0));
    if (count < 0 && errno != EAGAIN) {
        readers_.erase(reader);
    } else if (reader->sent == chunk_.size()) {
        reader->room.reset();
    } else {
        if (!reader->room)
            reader->room =
                loop_.on_io(reader->pipe.get(), EPOLLOUT, [this, reader] { feed(reader); });
        return;
    }
    if (--unfed_ == 0)
        await_source();
}

} // namespace corral
