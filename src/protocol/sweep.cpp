#include "protocol/sweep.h"

#include "base/program.h"
#include "base/text.h"

#include <algorithm>

namespace corral::sweep {

Order Order::decode(std::string_view packet, size_t descriptors) {
    if (std::count(packet.begin(), packet.end(), '\0') <= 3 && descriptors == 2) {
        const std::vector<std::string> parts = split(packet, '\0');
        const auto index = parts.size() >= 2 ? to_integer<int>(parts[0]) : std::nullopt;
        if (index >= 0 && parts[1].size() <= longest_command)
            return {*index, parts[1], {parts.begin() + 2, parts.end()}};
    }
    fail_invalid("its feeder broke the protocol");
}

std::string Order::encode() const {
    std::string packet = std::to_string(index) + '\0' + command;
    for (const std::string& path : output_files)
        packet += '\0' + path;
    return packet;
}

std::optional<Count> Count::decode(std::string_view packet) {
    const auto [word, number] = cut(packet, ' ');
    const auto commands = word == "count" ? to_integer<int>(number) : std::nullopt;
    return commands >= 0 ? std::optional(Count{*commands}) : std::nullopt;
}

std::string Count::encode() const {
    return format("count {}", commands);
}

Receipt Receipt::decode(std::string_view packet) {
    constexpr int highest_errno = 4095;
    const auto [first, second] = cut(packet, ' ');
    const Receipt receipt{to_integer<int>(first).value_or(-1),
                          to_integer<int>(second).value_or(-1)};
    if (receipt.index < 0 || receipt.error < 0 || receipt.error > highest_errno)
        fail_invalid("its feeder broke the protocol");
    return receipt;
}

std::string Receipt::encode() const {
    return format("{} {}", index, error);
}

Cause Receipt::failure() const {
    return {State::Failed,
            "its output could not be written: " + describe_errno(error),
            {},
            {exit_corral_failed, {}}};
}

} // namespace corral::sweep
