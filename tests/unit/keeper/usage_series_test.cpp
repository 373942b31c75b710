#include "keeper/step/usage_series.h"

#include <gtest/gtest.h>

namespace corral {
namespace {

TEST(UsageSeries, StaysBoundedAndKeepsTheMeanAndThePeak) {
    UsageSeries series;
    for (Usec time = series.period(); time < 24h; time += series.period())
        series.add({time, time * 2, time == 5s ? gibibyte : mebibyte, 100.0});
    const Samples& samples = series.samples();
    ASSERT_GE(samples.millicpus.size(), 32);
    EXPECT_LT(samples.millicpus.size(), 64);
    EXPECT_EQ(samples.millicpus, Samples::Series(samples.millicpus.size(), 2000));
    EXPECT_EQ(samples.milliwatts.back(), 100'000);
    EXPECT_EQ(samples.memory_bytes.front(), gibibyte.count());
    EXPECT_EQ(samples.memory_bytes.back(), mebibyte.count());
}

} // namespace
} // namespace corral
