// All that the service knows of one meter. It lives on the event loop; the meter is on its lane.
#pragma once

#include "energy/counter.h"

namespace corral::energy {

struct Gauge {
    MeterInfo info;
    std::string source; ///< The name of its kind.
    Counter counter = {};
    Reading reading = {};
    Usec read_at{};
    Health health = Health::Starting;
    int64_t errors = 0;
    std::optional<std::string> last_error = {};
};

} // namespace corral::energy
