#include "protocol/client.h"

#include "base/error.h"

#include <unistd.h>

#include <csignal>

namespace corral {
namespace {

constexpr char version = 1;

} // namespace

ClientWord ClientWord::decode(std::string_view packet, size_t descriptors) {
    if (packet.size() == size && packet[0] == version) {
        const ClientWord word{static_cast<Verb>(packet[1]), static_cast<unsigned char>(packet[2])};
        if (word.verb == Verb::Begin && word.number == 0 && (descriptors <= 1 || descriptors == 3))
            return word;
        if ((word.verb == Verb::Signal || word.verb == Verb::Cancel) && descriptors == 0 &&
            word.number >= 1 && word.number <= SIGRTMAX)
            return word;
        if (word.verb == Verb::Lend && descriptors == 1 && word.number > STDERR_FILENO)
            return word;
    }
    fail_invalid("its client broke the protocol");
}

std::string ClientWord::encode() const {
    return {version, static_cast<char>(verb), static_cast<char>(number)};
}

} // namespace corral
