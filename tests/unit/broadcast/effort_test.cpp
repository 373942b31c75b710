#include "helper/broadcast/effort.h"

#include <gtest/gtest.h>

namespace corral::broadcast {
namespace {

Codec settled_codec(Effort& effort, Pipeline::Bottleneck bottleneck, double link_rate) {
    for (int block = 0; block < 32; ++block)
        effort.next(bottleneck, link_rate);
    return effort.next(bottleneck, link_rate).codec;
}

TEST(Effort, FollowsWhateverIsSlowest) {
    using enum Pipeline::Bottleneck;
    Effort effort(2);
    EXPECT_EQ(settled_codec(effort, Input, 1e6), Codec::Lz4);
    EXPECT_EQ(settled_codec(effort, Output, 110e6), Codec::Zstd);
    EXPECT_EQ(settled_codec(effort, Work, 110e6), Codec::None);
}

TEST(Effort, LeavesFewCpusToAFastLink) {
    Effort few(2);
    Effort many(64);
    EXPECT_EQ(settled_codec(few, Pipeline::Bottleneck::Output, 400e6), Codec::None);
    EXPECT_EQ(settled_codec(many, Pipeline::Bottleneck::Output, 400e6), Codec::Zstd);
}

} // namespace
} // namespace corral::broadcast
