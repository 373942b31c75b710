// Finds the commands in a sweep's input, as it arrives.
#pragma once

#include "base/text_file.h"

namespace corral::sweep {

/// One command a line. Blank lines and comments do not count.
class CommandList {
public:
    /// Errors name that file, if there is one.
    explicit CommandList(std::string file = {});

    /// Empty data ends the input.
    void add(std::string_view data) { lines_.add(data); }
    /// Nothing until more is added. Throws, naming the line, if it cannot be a command.
    std::optional<std::string> next();
    bool ended() const { return lines_.ended(); }

private:
    std::string file_;
    LineReader lines_;
};

} // namespace corral::sweep
