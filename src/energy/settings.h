// The [Energy] section of the configuration.
#pragma once

#include "base/duration.h"

#include <string>
#include <vector>

namespace corral::energy {

/// No reading is ever finer than this, whoever asks, because fine readings of RAPL leak secrets.
inline constexpr Usec shortest_interval = 1s;
/// Any longer, and a RAPL counter could wrap twice unseen.
inline constexpr Usec longest_interval = 30s;

struct Settings {
    /// `kinds` are all that there are, the best first. Throws on the first mistake.
    static Settings load(const std::string& directory, const std::vector<std::string>& kinds);

    /// A reading older than this says nothing about the present.
    Usec patience() const { return 3 * interval; }

    std::vector<std::string> sources; ///< The kinds to use, the best first.
    std::vector<std::string> named;   ///< Those among them that did not come from "auto".
    Usec interval = 5s;
    std::string sysfs = "/sys";
    std::string sdr_sensor;
};

} // namespace corral::energy
