#include "keeper/gpu_probe.h"

#include <gtest/gtest.h>

namespace corral {
namespace {

using MeanAndPeak = std::pair<std::optional<double>, std::optional<Bytes>>;

TEST(GpuTally, APointBetweenTwoSamplesHasTheEarlierOne) {
    GpuTally tally;
    EXPECT_EQ(tally.take_mean_and_peak(), MeanAndPeak());
    tally.add({{"nvidia0", 90, gibibyte}});
    tally.add({{"nvidia0", 30, mebibyte}});
    EXPECT_EQ(tally.take_mean_and_peak(), MeanAndPeak(60, gibibyte));
    EXPECT_EQ(tally.take_mean_and_peak(), MeanAndPeak(30, mebibyte));

    GpuFigures whole;
    tally.fill_in(whole);
    EXPECT_EQ(whole.busy_percent, 60);
}

TEST(GpuTally, APointIsEmptyOnceTheDriverHasFallenSilent) {
    GpuTally tally;
    tally.add({{"nvidia0", 30, mebibyte}});
    tally.note_silence();
    EXPECT_EQ(tally.take_mean_and_peak(), MeanAndPeak(30, mebibyte));
    EXPECT_EQ(tally.take_mean_and_peak(), MeanAndPeak());
}

} // namespace
} // namespace corral
