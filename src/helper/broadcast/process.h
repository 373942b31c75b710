// A child process that ends with its owner: a launcher, a receiver, or a tool that is asked once.
#pragma once

#include "base/duration.h"
#include "base/fd.h"

#include <sys/types.h>

#include <optional>

namespace corral::broadcast {

class Process {
public:
    struct Streams {
        int input;
        int output;
        int errors;
    };
    /// A detached process outlives a Ctrl-C, and cannot prompt.
    enum class Terminal { Shared, Detached };

    /// Looks the program up in PATH.
    Process(const std::vector<std::string>& command, Streams streams,
            Terminal terminal = Terminal::Shared);
    Process(const Process&) = delete;
    /// SIGTERM first, because srun needs it to cancel its step.
    ~Process();

    /// Sends that SIGTERM now, from which its grace then counts.
    void terminate();
    /// Gives whether it has ended by then.
    bool wait(Usec patience);
    /// Readable once it has ended.
    int ended_fd() const { return pidfd_.get(); }
    bool succeeded() const { return status_ == 0; }
    /// "ssh exited with status 255".
    std::string fate() const;

private:
    std::string name_;
    pid_t pid_ = 0;
    Fd pidfd_;
    std::optional<int> status_;
    std::optional<Usec> terminated_;
};

/// What a tool prints, in the C locale. Throws with its complaint if it fails.
std::string output_of(std::vector<std::string> command);

} // namespace corral::broadcast
