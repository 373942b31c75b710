// Runs a fuzz target: under libFuzzer, or for a fixed number of seeded mutations.
#include "base/directory.h"
#include "base/error.h"
#include "target.h"

#include <random>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        corral::fuzz::run({reinterpret_cast<const char*>(data), size});
    } catch (const corral::Error&) {
    }
    return 0;
}

#ifdef CORRAL_LIBFUZZER

/// Puts the seeds in the corpus folder, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
    if (const auto corpus = corral::Directory::open_if_exists((*argv)[*argc - 1])) {
        int number = 0;
        for (const std::string& seed : corral::fuzz::seeds())
            corpus->replace(corral::format("seed-{}", ++number), seed);
    }
    return 0;
}

#else

namespace {

void mutate(std::string& input, const std::string& other, std::mt19937& random) {
    const size_t at = random() % (input.size() + 1);
    const size_t span = 1 + random() % 8;
    switch (random() % 6) {
    case 0:
        input.erase(at, span);
        break;
    case 1:
        input.insert(at, other, random() % (other.size() + 1), span * 4);
        break;
    case 2:
        input.replace(at, span, span, "\x00\xff\x7f\x80"[random() % 4]);
        break;
    case 3:
        input.resize(at);
        break;
    default:
        input.replace(at, 1, 1, static_cast<char>(random()));
    }
}

} // namespace

int main(int argc, char** argv) {
    const long rounds = argc > 1 ? std::atol(argv[1]) : 20'000;
    const std::vector<std::string> seeds = corral::fuzz::seeds();
    for (const std::string& seed : seeds)
        corral::fuzz::run(seed); // A seed that is refused would make the rest pointless.
    std::mt19937 random(1);
    for (long round = 0; round < rounds; ++round) {
        std::string input = seeds[random() % seeds.size()];
        for (auto changes = 1 + random() % 4; changes > 0; --changes)
            mutate(input, seeds[random() % seeds.size()], random);
        // An exact fit, so that the sanitizer sees a read past the end.
        const std::vector<uint8_t> bytes(input.begin(), input.end());
        LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    }
}

#endif
