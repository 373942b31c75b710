// All that a step keeper, which is root, reads from a user's processes.
#include "base/text.h"
#include "protocol/client.h"
#include "protocol/helper.h"
#include "protocol/sweep.h"
#include "target.h"

#include <csignal>

namespace corral::fuzz {

// The first byte chooses the peer, and the second is the number of descriptors.
std::vector<std::string> seeds() {
    using namespace std::string_literals;
    HelperWord ready;
    ready.text = "A=1\0B=2\0"s;
    HelperWord failed;
    failed.failure = 127;
    failed.text = "no such program";
    return {"c\3" + ClientWord{ClientWord::Verb::Begin}.encode(),
            "c\1" + ClientWord{ClientWord::Verb::Lend, 63}.encode(),
            "c\0"s + ClientWord{ClientWord::Verb::Signal, SIGINT}.encode(),
            "h\3" + ready.encode(),
            "h\0"s + failed.encode(),
            "s\2" + sweep::Order{7, "echo hi", {"/out", "/err"}}.encode(),
            "s\0"s + sweep::Receipt{7, ENOSPC}.encode()};
}

void run(std::string_view input) {
    if (input.size() < 2)
        return;
    const auto descriptors = static_cast<size_t>(input[1] & 7);
    const std::string_view packet = input.substr(2);
    if (input[0] == 'c') {
        const ClientWord word = ClientWord::decode(packet, descriptors);
        require(word.encode() == packet, "a client's word has one spelling");
        if (word.verb == ClientWord::Verb::Lend)
            require(descriptors == 1 && word.number > 2, "a loan leaves the standard streams");
        else
            require(word.number >= 0 && word.number <= SIGRTMAX, "the signal exists");
    } else if (input[0] == 's' && descriptors == 0) {
        const sweep::Receipt receipt = sweep::Receipt::decode(packet);
        require(receipt.index >= 0 && receipt.failure().reason.size() < 200,
                "a receipt is bounded");
    } else if (input[0] == 's') {
        const sweep::Order order = sweep::Order::decode(packet, descriptors);
        require(order.index >= 0 && order.output_files.size() <= 2, "an order is bounded");
        require(order.command.find('\0') == std::string::npos, "a command holds no NUL");
    } else {
        const HelperWord word = HelperWord::decode(packet, descriptors);
        require(!word.failure || printable(word.text) == word.text, "a failure is printable");
        for (const std::string& variable : word.variables())
            require(variable.find('\0') == std::string::npos, "a variable holds no NUL");
    }
}

} // namespace corral::fuzz
