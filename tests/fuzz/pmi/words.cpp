// What a step keeper, which is root, reads from its MPI server. Newlines part the packets.
#include "base/text.h"
#include "keeper/step/mpi_roll.h"
#include "target.h"

namespace corral::fuzz {

using pmi::Word;

std::vector<std::string> seeds() {
    return {join({Word{Word::Verb::Joined, 1}.encode(), Word{Word::Verb::Finalized, 1}.encode(),
                  Word{Word::Verb::Joined, 2}.encode(), Word{Word::Verb::Left, 2}.encode()},
                 "\n"),
            Word{Word::Verb::Aborted, 3, 256, "out of \x1b luck"}.encode(),
            Word{Word::Verb::Broken, 0, 0, "no room"}.encode()};
}

void run(std::string_view input) {
    constexpr int size = 4;
    pmi::Roll roll(size);
    for (const std::string& packet : split(input, '\n')) {
        if (const auto fault = roll.hear(Word::decode(packet, size))) {
            require(printable(fault->cause.reason) == fault->cause.reason, "a reason is printable");
            const int code = fault->cause.outcome.exit_code.value_or(0);
            require(code >= 0 && code <= 255, "an exit code fits a byte");
        }
    }
}

} // namespace corral::fuzz
