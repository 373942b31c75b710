// What passes between a sweep's feeder, which is the user's, and its step keeper, which is root.
#pragma once

#include "job/record.h"

namespace corral::sweep {

/// The feeder's descriptor for it.
inline constexpr int keeper_socket = 3;
/// The longest single argument that the kernel passes to a shell.
inline constexpr size_t longest_command = (128 << 10) - 1;

/// All that a feeder can say: run this. It carries the command's stdout and stderr.
struct Order {
    static constexpr size_t largest = longest_command + (16 << 10);

    /// Throws on anything that encode() would not give.
    static Order decode(std::string_view packet, size_t descriptors);
    /// The index, the command and the names of up to two files, with NUL between them.
    std::string encode() const;

    int index = 0;
    std::string command;
    std::vector<std::string> output_files;
};

/// The keeper's answer, once nothing of the command is left.
struct Result {
    static constexpr const char* type = "result";
    int index = 0;
    State state = State::Lost;
    int exit_status = 0;
    std::string reason;

    static void fields(auto& self, auto&& visit) {
        visit("index", self.index);
        visit("state", self.state);
        visit("exit_status", self.exit_status);
        visit("reason", self.reason);
    }
};

} // namespace corral::sweep
