// The sweep's own stdout and stderr, to which each command's output goes in one piece.
#pragma once

#include "base/fd.h"

namespace corral::sweep {

class Destinations {
public:
    /// Takes over this process's stdout and stderr. The paths, if there are any, are for errors.
    Destinations(const std::string& output_path, const std::string& error_path);

    /// Copies two held files, of which either may be -1. Blocks for the reader. If it throws, it
    /// has taken back from regular files what it had added, so that a rerun doubles nothing.
    void pass_on(int held_output, int held_error) const;

private:
    struct Stream {
        std::string name;
        Fd fd;
    };

    Stream output_;
    Stream error_;
};

} // namespace corral::sweep
