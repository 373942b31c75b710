// Where one of a sweep's streams goes: a file for each command, or else the sweep's own stream,
// with each command's output in one piece.
#pragma once

#include "base/fd.h"
#include "job/record.h"

namespace corral::sweep {

/// For one command at a time.
class CommandOutput {
public:
    /// Without a pattern, output is held in the `scratch` folder and then written to `shared`.
    CommandOutput(std::string pattern, int shared, std::string scratch);

    /// Gives the file's path, or nothing if it is only held. Throws if it cannot be opened.
    std::optional<std::string> open(const Record& sweep, int index);
    int fd() const { return file_.get(); }
    bool holds_any() const;
    /// Once the command has ended.
    void close();

private:
    std::string pattern_;
    int shared_;
    std::string scratch_;
    Fd file_;
};

} // namespace corral::sweep
