// What passes between a sweep's feeder, which is the user's, and its step keeper, which is root.
#pragma once

#include "job/record.h"

namespace corral::sweep {

/// The feeder's descriptor for it.
inline constexpr int keeper_socket = 3;
/// Its private options are variables with this before their names, like CORRAL_SWEEP_NAME, since
/// anyone can read a command line. The sweep's commands do not get them.
inline constexpr std::string_view option_prefix = "CORRAL_SWEEP_";
/// The longest single argument that the kernel passes to a shell.
inline constexpr size_t longest_command = (128 << 10) - 1;

/// The keeper's first message, which is there before the feeder starts. If the sweep has a client,
/// it carries the client's stderr.
struct Greeting {
    static constexpr const char* type = "greeting";
    /// The files to which the sweep's stdout and stderr lead, or empty.
    std::string output;
    std::string error;

    static void fields(auto& self, auto&& visit) {
        visit("output", self.output);
        visit("error", self.error);
    }
};

/// A feeder says this, or a Receipt: run a command. It carries the command's stdout and stderr.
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

/// From the feeder: how many commands it expects to order in all.
struct Count {
    static std::optional<Count> decode(std::string_view packet);
    std::string encode() const;

    int commands = 0;
};

/// The keeper's answer, once nothing of the command is left.
struct Result {
    static constexpr const char* type = "result";
    int index = 0;
    State state = State::Lost;
    int exit_status = 0;
    std::string reason;
    /// False if the sweep was ending already. There is then no record, and no receipt is due.
    bool started = true;

    static void fields(auto& self, auto&& visit) {
        visit("index", self.index);
        visit("state", self.state);
        visit("exit_status", self.exit_status);
        visit("reason", self.reason);
        visit("started", self.started);
    }
};

/// From the keeper: how many commands it runs at once for now. Further orders wait there.
struct Room {
    static constexpr const char* type = "room";
    int commands = 0;

    static void fields(auto& self, auto&& visit) { visit("commands", self.commands); }
};

/// The feeder's answer to a Result, once the command's output is written or lost. The command's
/// record waits for it. It carries no descriptor.
struct Receipt {
    /// Throws on anything that encode() would not give.
    static Receipt decode(std::string_view packet);
    std::string encode() const;
    /// What an error makes of the command.
    Cause failure() const;

    int index = 0;
    int error = 0; ///< An errno, or 0.
};

} // namespace corral::sweep
