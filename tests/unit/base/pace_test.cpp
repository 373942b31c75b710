#include "base/pace.h"

#include <gtest/gtest.h>

namespace corral {
namespace {

TEST(Paces, LetABurstThroughAndThenOneInEachGap) {
    Pace pace(1s, 20);
    Usec now = 1h;
    for (int event = 0; event < 20; ++event)
        EXPECT_EQ(pace.delay(now), 0us);
    for (int event = 0; event < 100; ++event, now += 1s)
        EXPECT_EQ(pace.delay(now), 1s);
}

TEST(Paces, EarnTheBurstBackInQuietAndNeverMore) {
    for (const auto& [quiet, earned] : {std::pair{5s, 5}, {20s, 20}, {3600s, 20}}) {
        Pace pace(1s, 20);
        for (int event = 0; event < 20; ++event)
            pace.delay(1h);
        int at_once = 0;
        while (pace.delay(1h + quiet) == 0us)
            ++at_once;
        EXPECT_EQ(at_once, earned);
    }
}

} // namespace
} // namespace corral
