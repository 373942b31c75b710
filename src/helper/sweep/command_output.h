// Takes in one stream of a sweep's command: to a file of its own, or to be held until it has ended.
//
// The command writes to a pipe. Given a file, it would empty it by opening /dev/stdout, and a write
// that failed would go unseen here.
#pragma once

#include "base/error.h"
#include "base/event_loop.h"
#include "base/fd.h"
#include "job/record.h"

namespace corral::sweep {

/// For one command at a time.
class CommandOutput {
public:
    /// Without a pattern, output is held in the `scratch` folder.
    CommandOutput(EventLoop& loop, std::string pattern, std::string scratch);
    CommandOutput(const CommandOutput&) = delete;
    CommandOutput& operator=(const CommandOutput&) = delete;

    /// Gives the file's path, or nothing if it is only held. Throws if it cannot be opened.
    std::optional<std::string> open(const Record& sweep, int index);
    /// The descriptor for the command.
    Fd connect();
    /// Once nothing of the command is left: takes in the rest.
    void finish();
    /// Frees the space of what is held.
    void discard();

    /// Why some of the output is lost, if it is.
    const std::optional<Error>& failure() const { return failure_; }
    /// The file that holds output, or -1 if none is held. It lasts until discard().
    int held() const { return pattern_.empty() && size_ > 0 ? file_.get() : -1; }

private:
    size_t take_in();
    void note_failure(int error_number);

    EventLoop& loop_;
    std::string pattern_;
    std::string scratch_;
    std::string path_;
    Fd file_;
    size_t size_ = 0;
    std::optional<Error> failure_;
    Fd pipe_;
    Watch watch_;
};

} // namespace corral::sweep
