// All that a client can say to a step keeper. Root reads it, so it is three bytes and no more.
#pragma once

#include <cstdint>
#include <string>

namespace corral {

struct ClientWord {
    enum class Verb : uint8_t {
        Begin = 1, ///< Carries stdin, stdout and stderr; or one socket, for a terminal; or nothing.
        Signal = 2, ///< Pass the signal on to the tasks.
        Cancel = 3, ///< End the step, on account of the signal.
        Lend = 4,   ///< Before Begin. Carries a descriptor, which the tasks get under that number.
    };
    static constexpr size_t size = 3;
    static constexpr int highest_lent = 255;

    /// Throws on anything that encode() would not give.
    static ClientWord decode(std::string_view packet, size_t descriptors);
    std::string encode() const;

    Verb verb;
    int number = 0; ///< Of the signal or the descriptor.
};

} // namespace corral
