// Tells which rank a PMIx connection belongs to, which libpmix does not say.
#pragma once

#include "protocol/mpi.h"

namespace corral::pmi {

/// A client opens with its namespace, ended by NUL, and then its rank in network byte order.
inline std::optional<int> rank_in_pmix_greeting(std::string_view bytes, const Plan& plan) {
    const std::string_view space(plan.space.c_str(), plan.space.size() + 1);
    const size_t at = bytes.find(space);
    if (at == bytes.npos || bytes.size() < at + space.size() + sizeof(uint32_t))
        return std::nullopt;
    uint32_t rank = 0;
    for (const char byte : bytes.substr(at + space.size(), sizeof rank))
        rank = rank << 8 | static_cast<unsigned char>(byte);
    return rank < static_cast<uint32_t>(plan.size) ? std::optional<int>(rank) : std::nullopt;
}

} // namespace corral::pmi
