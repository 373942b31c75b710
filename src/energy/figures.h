// The energy and GPU fields of a record.
#pragma once

#include "base/duration.h"

#include <optional>
#include <string>

namespace corral::energy {

struct Figures {
    std::optional<double> joules;
    std::optional<double> node_joules;
    std::optional<std::string> source;
    std::optional<Usec> gap;

    static void fields(auto& self, auto&& visit) {
        visit("energy_joules", self.joules);
        visit("node_energy_joules", self.node_joules);
        visit("energy_source", self.source);
        visit("energy_gap_usec", self.gap);
    }
};

} // namespace corral::energy
