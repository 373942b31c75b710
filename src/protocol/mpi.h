// What passes between a step keeper and its MPI server.
#pragma once

#include "job/mpi_mode.h"

#include <functional>
#include <vector>

namespace corral::pmi {

/// The server's one message. When the keeper shuts its side, no task is left.
struct Plan {
    static constexpr const char* type = "mpi";

    MpiMode mode = MpiMode::Auto;
    int size = 1;
    std::string host;
    std::string scratch;
    /// Names the job to libpmix, whose own port admits whoever knows it. So it is a secret.
    std::string space;
    /// Names the step's folder in /dev/shm, which anyone can list.
    std::string token;

    std::string server_space() const { return space + "-server"; }
    std::string folder() const { return "/dev/shm/corral-mpi-" + token; }
    /// Tells the job keeper of the folder, in case the server is killed before it can remove it.
    std::string marker() const { return scratch + "/.corral-mpi-" + token; }

    static void fields(auto& self, auto&& visit) {
        visit("mode", self.mode);
        visit("size", self.size);
        visit("host", self.host);
        visit("scratch", self.scratch);
        visit("space", self.space);
        visit("token", self.token);
    }
};

/// All that the server can say. Root reads it, so it is a byte, two numbers and some text.
/// The server says it before it answers the rank, so it is never behind that rank's exit.
struct Word {
    static constexpr size_t largest = 1024;

    enum class Verb : char {
        Joined = 'J', ///< The code is its protocol, as an MpiMode.
        Finalized = 'F',
        Left = 'L',    ///< Its connection has closed.
        Aborted = 'A', ///< With a code, and perhaps a message.
        Refused = 'R', ///< The text says what the rank did that cannot be served.
        Broken = 'B',  ///< The text says why the server cannot go on. It names no rank.
    };

    /// Anything that encode() would not give for a step of this size reads as Broken.
    static Word decode(std::string_view packet, int size);
    std::string encode() const;

    Verb verb;
    int32_t rank = 0;
    int32_t code = 0;
    std::string text = {};
};

using Tell = std::function<void(const Word&)>;

} // namespace corral::pmi
