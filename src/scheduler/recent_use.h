// How much of the node each user has had lately, which decides whose turn it is.
#pragma once

#include "base/duration.h"

#include <sys/types.h>

#include <cmath>
#include <map>

namespace corral {

struct RecentUse {
    static constexpr Usec half_life = 24h;

    /// Moves on to `now`. Each user has held that share of the node, from 0 to 1, meanwhile.
    void advance(Usec now, const std::map<uid_t, double>& shares) {
        const double seconds = to_seconds(std::max(now - as_of, 0us));
        const double rate = std::log(2.0) / to_seconds(half_life);
        const double kept = std::exp(-rate * seconds);
        for (auto& [uid, used] : node_seconds)
            used *= kept;
        std::erase_if(node_seconds, [](const auto& each) { return each.second < 1e-6; });
        for (const auto& [uid, share] : shares)
            node_seconds[uid] += share * (1 - kept) / rate;
        as_of = now;
    }

    double of(uid_t uid) const {
        const auto found = node_seconds.find(uid);
        return found == node_seconds.end() ? 0 : found->second;
    }

    Usec as_of{};
    std::map<uid_t, double> node_seconds;
};

} // namespace corral
