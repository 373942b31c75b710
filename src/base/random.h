// Random numbers that no other user can guess.
#pragma once

#include "base/error.h"

#include <sys/random.h>

namespace corral {

inline uint64_t random_number() {
    uint64_t number = 0;
    check(getrandom(&number, sizeof number, 0), "cannot get a random number");
    return number;
}

/// Sixteen hexadecimal digits.
inline std::string random_name() {
    return format("{:016x}", random_number());
}

} // namespace corral
