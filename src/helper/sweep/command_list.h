// Finds the commands in a sweep's input, as it arrives.
#pragma once

#include <optional>
#include <string>

namespace corral::sweep {

/// One command a line. Blank lines, comments, carriage returns and a BOM do not count.
class CommandList {
public:
    /// Empty data ends the input.
    void add(std::string_view data);
    /// Nothing until more is added. Throws, naming the line, if it cannot be a command.
    std::optional<std::string> next();
    bool ended() const { return ended_; }

private:
    std::string buffer_;
    size_t at_ = 0;
    int64_t lines_ = 0;
    bool ended_ = false;
};

} // namespace corral::sweep
