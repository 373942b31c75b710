// What each fuzz target defines. It links with libFuzzer, or with the seeded driver beside it.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace corral::fuzz {

/// Valid inputs to start from.
std::vector<std::string> seeds();
/// May throw corral::Error. Anything else that goes wrong is a finding.
void run(std::string_view input);

inline void require(bool condition, const char* what) {
    if (!condition) {
        std::fprintf(stderr, "broken: %s\n", what);
        std::abort();
    }
}

} // namespace corral::fuzz
