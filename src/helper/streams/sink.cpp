#include "helper/streams/sink.h"

#include "base/error.h"
#include "base/fd.h"
#include "job/slurm_words.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <thread>

namespace corral {
namespace {

/// Labels can make text many times longer, so it is written in batches.
constexpr size_t labelled_batch = 512 << 10;
constexpr Usec longest_wait_for_room = 1min;
constexpr Usec look_for_room = 100ms;

/// Keeps other steps' relays out of a pipe that they share, as "make -O" does.
class PipeLock {
public:
    explicit PipeLock(int fd) : fd_(fd) { set(F_WRLCK); }
    PipeLock(const PipeLock&) = delete;
    PipeLock& operator=(const PipeLock&) = delete;
    ~PipeLock() { set(F_UNLCK); }

private:
    void set(short type) const {
        struct flock whole {};
        whole.l_type = type;
        fcntl(fd_, F_SETLKW, &whole);
    }

    int fd_;
};

/// How much the kernel will put in the pipe in one piece. A write that has to wait for room lets
/// other writers in, unless it is within PIPE_BUF. The pipe's pages may be only half full.
size_t room_in(int pipe) {
    int unread = 0;
    ioctl(pipe, FIONREAD, &unread);
    return static_cast<size_t>(std::max(fcntl(pipe, F_GETPIPE_SZ) / 2 - unread, PIPE_BUF));
}

/// The length of the lines that fit in `room`, or else of the first.
size_t lines_within(std::string_view text, size_t room) {
    if (text.size() <= room)
        return text.size();
    const size_t last = text.rfind('\n', room - 1);
    return std::min(last != std::string_view::npos ? last : text.find('\n'), text.size() - 1) + 1;
}

} // namespace

DescriptorSink::DescriptorSink(int fd, std::optional<size_t> labelled_ranks, bool awaits_room)
    : fd_(fd), is_terminal_(isatty(fd) == 1), is_pipe_(fcntl(fd, F_GETPIPE_SZ) > 0),
      awaits_room_(awaits_room) {
    if (labelled_ranks)
        label_width_ = std::to_string(*labelled_ranks - 1).size();
}

void DescriptorSink::write(int rank, std::string_view text) {
    if (label_width_)
        write_labelled(rank, text);
    else
        put(text);
    mid_line_ = text.ends_with('\n') ? std::nullopt : std::optional(rank);
}

void DescriptorSink::write_labelled(int rank, std::string_view text) {
    const std::string label = format("{:>{}}: ", rank, *label_width_);
    labelled_.assign(mid_line_ && mid_line_ != rank ? "\n" : "");
    for (bool continues = mid_line_ == rank; !text.empty(); continues = false) {
        const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
        if (!continues)
            labelled_ += label;
        labelled_.append(text.data(), length);
        text.remove_prefix(length);
        if (text.empty() || labelled_.size() >= labelled_batch) {
            put(labelled_);
            labelled_.clear();
        }
    }
}

void DescriptorSink::remark(std::string_view text) {
    put(format("{}{}{}\n", mid_line_ ? "\n" : "",
               text.starts_with(slurms_voice) ? "" : "corral: ", text));
    mid_line_.reset();
}

/// NFS reports a full disk or quota only when a descriptor is closed.
void DescriptorSink::finish() {
    check(close(Fd::duplicate(fd_).release()), "cannot write");
}

void DescriptorSink::put(std::string_view text) {
    if (is_pipe_)
        put_in_pipe(text);
    else if (awaits_room_)
        put_when_there_is_room(text);
    else
        write_all(fd_, text);
}

void DescriptorSink::put_when_there_is_room(std::string_view text) const {
    for (Usec waited{}; !text.empty();) {
        const ssize_t written = ::write(fd_, text.data(), text.size());
        if (written < 0 && (errno == ENOSPC || errno == EDQUOT) && waited < longest_wait_for_room) {
            std::this_thread::sleep_for(look_for_room);
            waited += look_for_room;
        } else {
            text.remove_prefix(static_cast<size_t>(check(written, "cannot write")));
        }
    }
}

/// The pipe may be a script's, to which its other steps and commands write too.
void DescriptorSink::put_in_pipe(std::string_view text) {
    if (text.size() >= 32 << 10)
        widen_pipe(fd_);
    const PipeLock lock(fd_);
    while (!text.empty()) {
        const size_t length = lines_within(text, text.size() > PIPE_BUF ? room_in(fd_) : PIPE_BUF);
        write_all(fd_, text.substr(0, length));
        text.remove_prefix(length);
    }
}

} // namespace corral
