// What SPANK says of a step or a job, in corral's terms.
#pragma once

#include "plugin/spank_api.h"
#include "protocol/slurm.h"

namespace corral::slurm {

template <class T>
T item(spank_t spank, spank_item_t which) {
    T value{};
    spank_get_item(spank, which, &value);
    return value;
}

Register describe_step(spank_t spank);
/// For the epilog, which has few items and a variable for most of the rest.
JobOver describe_ending(spank_t spank);

} // namespace corral::slurm
