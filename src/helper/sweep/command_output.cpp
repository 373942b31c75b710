#include "helper/sweep/command_output.h"

#include "protocol/stream_plan.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace corral::sweep {

CommandOutput::CommandOutput(EventLoop& loop, std::string pattern, std::string scratch)
    : loop_(loop), pattern_(std::move(pattern)), scratch_(std::move(scratch)) {}

std::optional<std::string> CommandOutput::open(const Record& sweep, int index) {
    failure_.reset();
    if (!pattern_.empty()) {
        const std::string name = expand_file_name(pattern_, sweep, index, Writer::Command);
        path_ = name.starts_with('/') ? name : sweep.cwd + "/" + name;
        std::error_code unmade; // The open says why.
        std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), unmade);
        constexpr int flags = O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY;
        file_.reset(
            check(::open(path_.c_str(), flags, 0666), "cannot open the output file {}", path_));
        return path_;
    }
    if (!file_) {
        std::string path = scratch_ + "/output-XXXXXX";
        file_.reset(check(mkostemp(path.data(), O_APPEND | O_CLOEXEC), "cannot hold output in {}",
                          scratch_));
        unlink(path.c_str());
    }
    return std::nullopt;
}

Fd CommandOutput::connect() {
    Pipe pipe = make_pipe();
    watch_.reset();
    pipe_ = std::move(pipe.read);
    set_nonblocking(pipe_.get());
    watch_ = loop_.on_io(pipe_.get(), EPOLLIN, [this] { take_in(); });
    return std::move(pipe.write);
}

/// Gives the number of bytes that it has stored.
size_t CommandOutput::take_in() {
    char buffer[64 << 10];
    const ssize_t count = read(pipe_.get(), buffer, sizeof buffer);
    if (count < 0 && errno == EAGAIN)
        return 0;
    try {
        if (check(count, "cannot read") > 0) {
            size_ += static_cast<size_t>(count);
            write_all(file_.get(), {buffer, static_cast<size_t>(count)});
            return static_cast<size_t>(count);
        }
    } catch (const Error& error) {
        note_failure(error.error_number());
    }
    // After a failure, this is what stops the command: its next write finds the pipe broken.
    watch_.reset();
    pipe_.reset();
    return 0;
}

void CommandOutput::finish() {
    // Only what is there now, in case the command has passed its end to a process elsewhere.
    int left = 0;
    if (pipe_)
        ioctl(pipe_.get(), FIONREAD, &left);
    for (size_t taken = 1; left > 0 && taken > 0; left -= static_cast<int>(taken))
        taken = take_in();
    watch_.reset();
    pipe_.reset();
    // NFS reports a full disk only here.
    if (!pattern_.empty() && close(file_.release()) < 0 && !failure_)
        note_failure(errno);
}

void CommandOutput::discard() {
    if (held() >= 0 && ftruncate(file_.get(), 0) < 0)
        file_.reset();
    size_ = 0;
}

void CommandOutput::note_failure(int error_number) {
    const std::string what =
        pattern_.empty() ? "cannot hold output in " + scratch_ : "cannot write to " + path_;
    failure_.emplace(ErrorKind::Failed, what + ": " + describe_errno(error_number), error_number);
}

} // namespace corral::sweep
