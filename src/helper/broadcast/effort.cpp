#include "helper/broadcast/effort.h"

#include <algorithm>
#include <array>

namespace corral::broadcast {
namespace {

constexpr auto ladder = std::to_array<Compression>(
    {{Codec::None, 0}, {Codec::Lz4, 0}, {Codec::Zstd, 1}, {Codec::Zstd, 3}});
constexpr int blocks_per_rung = 8;
/// Above this, what holds the link back is its own cipher, from which a codec would take CPU time.
constexpr double fast_link_per_cpu = 64 << 20;

} // namespace

Effort::Effort(size_t cpus)
    : fast_link_(fast_link_per_cpu * static_cast<double>(cpus)), level_(blocks_per_rung * 3 / 2) {}

Compression Effort::next(Pipeline::Bottleneck bottleneck, double link_rate) {
    level_ += bottleneck == Pipeline::Bottleneck::Work || link_rate > fast_link_ ? -2
              : bottleneck == Pipeline::Bottleneck::Output                       ? 1
                                                                                 : 0;
    level_ = std::clamp(level_, 0, int{ladder.size()} * blocks_per_rung - 1);
    return ladder.at(static_cast<size_t>(level_ / blocks_per_rung));
}

Compression Effort::most() {
    return ladder.back();
}

} // namespace corral::broadcast
