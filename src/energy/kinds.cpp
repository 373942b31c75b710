// Gathers the kinds of meter from the files that meson.build lists.
#include "energy/meter.h"

#include <algorithm>

namespace corral::energy {

#define CORRAL_METER_FILE(name) std::vector<MeterKind> name##_kinds(const std::string&);
CORRAL_METER_FILES
#undef CORRAL_METER_FILE

std::vector<MeterKind> all_meter_kinds(const std::string& scratch_directory) {
    std::vector<MeterKind> kinds;
#define CORRAL_METER_FILE(name) name##_kinds,
    for (const auto kinds_of_file : {CORRAL_METER_FILES})
        for (MeterKind& kind : kinds_of_file(scratch_directory))
            kinds.push_back(std::move(kind));
    std::sort(kinds.begin(), kinds.end(),
              [](const MeterKind& left, const MeterKind& right) { return left.rank < right.rank; });
    return kinds;
}

} // namespace corral::energy
