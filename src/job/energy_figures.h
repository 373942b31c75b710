// The energy fields of a record.
#pragma once

#include "base/duration.h"

#include <optional>
#include <string>

namespace corral::energy {

struct Figures {
    std::optional<double> joules;      ///< Its share of the node, its GPUs included.
    std::optional<double> node_joules; ///< The whole node meanwhile.
    std::optional<std::string> source; ///< Like "xcc", or "xcc,rapl" after a fallback.
    std::optional<Usec> gap;
    std::optional<double> gpu_joules;

    static void fields(auto& self, auto&& visit) {
        visit("energy_joules", self.joules);
        visit("node_energy_joules", self.node_joules);
        visit("energy_source", self.source);
        visit("energy_gap_usec", self.gap);
        visit("gpu_energy_joules", self.gpu_joules);
    }
};

} // namespace corral::energy
