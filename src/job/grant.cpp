#include "job/grant.h"

#include <algorithm>

namespace corral {

/// Rounded down, so that the shares which fill a card count for no more than it.
int64_t Grant::gpu_parts() const {
    int64_t parts = 0;
    for (const Gpu& gpu : gpus) {
        const int64_t all = gpu.shareable.value_or(Bytes(0)).count() >> 10;
        parts += gpu_memory && all > 0
                     ? std::clamp<int64_t>((gpu_memory->count() >> 10) * parts_of_gpu / all, 1,
                                           parts_of_gpu)
                     : parts_of_gpu;
    }
    return parts;
}

} // namespace corral
