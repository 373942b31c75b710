#include "protocol/helper.h"

#include "base/error.h"
#include "base/text.h"

namespace corral {

FollowedOutput FollowedOutput::decode(std::string_view packet) {
    const auto [rank, text] = cut(packet.substr(1), ' ');
    return {to_integer<int>(rank).value_or(0), packet[0] == 'e', text};
}

std::string FollowedOutput::encode() const {
    return format("{}{} {}", is_error ? 'e' : 'o', rank, text);
}

HelperWord HelperWord::decode(std::string_view packet, size_t descriptors) {
    if (packet.size() >= 2 && packet[0] == 'F' && descriptors == 0)
        return {static_cast<unsigned char>(packet[1]),
                ellipsize(printable(packet.substr(2)), 1000)};
    if (packet.starts_with('R') && (descriptors == 3 || descriptors == 4))
        return {std::nullopt, std::string(packet.substr(1))};
    fail_invalid("its helper broke the protocol");
}

std::string HelperWord::encode() const {
    return failure ? std::string{'F', static_cast<char>(*failure)} + text.substr(0, 4000)
                   : "R" + text;
}

std::vector<std::string> HelperWord::variables() const {
    std::vector<std::string> all = split(text, '\0');
    std::erase_if(all, [](const std::string& each) { return each.find('=') == std::string::npos; });
    return all;
}

} // namespace corral
