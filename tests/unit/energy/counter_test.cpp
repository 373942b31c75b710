// From readings to the node's total.
#include "base/fields.h"
#include "energy/node_total.h"
#include "fixtures.h"

#include <cmath>
#include <deque>
#include <random>

namespace corral::energy {
namespace {

constexpr Usec patience = 3s;
constexpr double error = -1;

/// Readings one second apart.
Counter count(double range, const std::vector<double>& readings) {
    Counter counter;
    Usec now = 100s;
    for (const double joules : readings) {
        now += 1s;
        error_of([&] {
            counter.add({"test", Scope::Processors, 1500, range}, {.joules = joules}, now,
                        patience);
        });
    }
    return counter;
}

TEST(EnergyCounter, SurvivesWraps) {
    const Counter counter = count(1000, {900, 100, 800, 300});
    EXPECT_EQ(counter.joules(), 1400);
    EXPECT_EQ(counter.gap(), 0s);
}

TEST(EnergyCounter, SurvivesAWrapAfterAStall) {
    const Counter counter = count(1000, {900, 900, 900, 900, 900, 900, 100});
    EXPECT_EQ(counter.joules(), 200);
    EXPECT_EQ(counter.gap(), 0s);
}

TEST(EnergyCounter, DoesNotTakeAResetForAWrap) {
    const Counter counter = count(262'144, {5000, error, 5200, 10, 110});
    EXPECT_EQ(counter.joules(), 300);
    EXPECT_EQ(counter.gap(), 1s);
}

TEST(EnergyCounter, LosesNothingToGarbage) {
    const Counter counter = count(262'144, {5000, 5100, 200'000, 0, 0, 5500});
    EXPECT_EQ(counter.joules(), 500);
    EXPECT_EQ(counter.gap(), 0s);
}

TEST(EnergyCounter, IsNullIfTheHardwareNeverCounts) {
    EXPECT_EQ(count(1000, {0, 0, 0, 0, 0, 0}).joules(), std::nullopt);
}

TEST(EnergyCounter, GivesOnlyWholeJoulesAndWatts) {
    const Counter counter = count(0, {10.000001, 60.765432});
    EXPECT_EQ(counter.joules(), 50);
    EXPECT_EQ(counter.watts(102s, patience), 51);
}

TEST(EnergyCounter, FollowsARealXcc) {
    const MeterInfo xcc{"xcc", Scope::Node, 10'000, 0x1p32};
    Counter counter;
    counter.add(xcc, {.joules = 279'485'028}, 100s, 1min);
    counter.add(xcc, {.joules = 279'488'614}, 120s, 1min);
    EXPECT_EQ(counter.joules(), 3586);
    EXPECT_DOUBLE_EQ(to_value(counter)["watts"].number(), 179.3);

    // As a wrap, this pair would mean 11 kW for four days.
    Counter reset;
    reset.add(xcc, {.joules = 406'953'164.050}, 1'639'728'693s, 1min);
    EXPECT_THAT(error_of([&] { reset.add(xcc, {.joules = 90'808'270.310}, 1'640'087'524s, 1min); }),
                HasSubstr("reset"));
    EXPECT_EQ(reset.joules(), std::nullopt);
}

TEST(EnergyCounter, ReportsAGapIfItMayHaveWrappedUnseen) {
    const MeterInfo zone{"zone", Scope::Processors, 1500, 65'000};
    Counter counter;
    counter.add(zone, {.joules = 1000}, 100s, patience);
    counter.add(zone, {.joules = 3000}, 120s, patience);
    EXPECT_EQ(counter.gap(), 0s);
    counter.add(zone, {.joules = 4000}, 720s, patience);
    EXPECT_EQ(counter.joules(), 3000);
    EXPECT_EQ(counter.gap(), 600s);
    EXPECT_EQ(counter.watts(720s, patience), std::nullopt);
}

TEST(EnergyCounter, IntegratesPowerButNotAcrossASilence) {
    const MeterInfo node{"dcmi", Scope::Node, 30'000};
    Counter counter;
    counter.add(node, {.watts = 100}, 100s, patience);
    counter.add(node, {.watts = 300}, 102s, patience);
    EXPECT_THAT(error_of([&] { counter.add(node, {.watts = 0}, 103s, patience); }),
                HasSubstr("0 W"));
    EXPECT_THAT(error_of([&] { counter.add(node, {.watts = 65535}, 104s, patience); }),
                HasSubstr("more than"));
    EXPECT_EQ(counter.watts(106s, patience), std::nullopt);
    counter.add(node, {.watts = 300}, 112s, patience);
    EXPECT_EQ(counter.joules(), 400);
    EXPECT_EQ(counter.gap(), 10s);
}

/// Simulated meters under a total, stepped one second at a time.
class EnergyTotal : public testing::Test {
protected:
    struct Simulated {
        Gauge gauge;
        double watts = 0;
        bool counts = true; ///< Otherwise it gives power.
        bool answers = true;
        double joules = 1000;
    };

    Simulated& add(const char* source, Scope scope, double watts, bool counts = true) {
        const MeterInfo info{format("{}{}", source, meters.size()), scope, 10'000, 0,
                             "0000:01:00.0"};
        return meters.emplace_back(Simulated{{info, source}, watts, counts});
    }

    void run(int seconds) {
        for (int second = 0; second < seconds; ++second) {
            pass(1s);
            std::vector<const Gauge*> gauges;
            for (Simulated& meter : meters) {
                const Reading reading =
                    meter.counts ? Reading{.joules = meter.joules} : Reading{.watts = meter.watts};
                if (meter.answers)
                    error_of(
                        [&] { meter.gauge.counter.add(meter.gauge.info, reading, now, patience); });
                gauges.push_back(&meter.gauge);
            }
            tariffs = total.advance(gauges, now, patience);
        }
    }

    void pass(Usec time) {
        now += time;
        for (Simulated& meter : meters)
            meter.joules += meter.watts * to_seconds(time);
    }

    Usec now = 100s;
    std::deque<Simulated> meters;
    NodeTotal total;
    NodeTotal::Tariffs tariffs;
};

TEST_F(EnergyTotal, IsNullWithoutAMeterOfTheNode) {
    add("nvidia", Scope::Gpu, 300);
    add("rapl", Scope::Detail, 100);
    run(5);
    EXPECT_EQ(total.joules(), std::nullopt);
    EXPECT_EQ(tariffs.measured.gpus.at(0).watts, 300);
}

TEST_F(EnergyTotal, AddsGpusOnlyToASourceThatLacksThem) {
    Simulated& bmc = add("xcc", Scope::Node, 800);
    add("rapl", Scope::Processors, 200);
    add("rapl", Scope::Processors, 20);
    add("rapl", Scope::Processors, 0); // Unwired.
    add("nvidia", Scope::Gpu, 300);
    run(11);
    EXPECT_EQ(total.joules(), 8000);
    EXPECT_EQ(tariffs.measured.source, "xcc");
    bmc.answers = false;
    run(4);
    EXPECT_EQ(tariffs.measured.source, "rapl+gpu");
    EXPECT_EQ(tariffs.measured.node_watts, 520);
    EXPECT_EQ(total.gap(), 0s);
}

TEST_F(EnergyTotal, CountsTheCoresOfAnMi300aOnce) {
    add("rapl", Scope::Processors, 120);
    add("amdgpu", Scope::Gpu, 500).gauge.info.includes_processors = true;
    run(3);
    EXPECT_EQ(tariffs.measured.node_watts, 500);
}

TEST_F(EnergyTotal, CountsAnOutageOnceWhenTheCounterReturns) {
    Simulated& bmc = add("xcc", Scope::Node, 500);
    add("rapl", Scope::Processors, 200);
    run(2);
    bmc.answers = false;
    run(10);
    EXPECT_EQ(total.joules(), 4 * 500 + 7 * 200);
    bmc.answers = true;
    run(1);
    EXPECT_EQ(total.joules(), 12 * 500);
    EXPECT_EQ(tariffs.measured.node_watts, 500) << "the backlog is charged to no job";
}

TEST_F(EnergyTotal, NeverGivesHalfANode) {
    add("rapl", Scope::Processors, 200);
    Simulated& second = add("rapl", Scope::Processors, 200);
    run(2);
    second.answers = false;
    run(10);
    EXPECT_EQ(tariffs.outlook.source, "");
    EXPECT_EQ(total.gap(), 7s);
    second.answers = true;
    run(1);
    EXPECT_EQ(total.joules(), 12 * 400);
}

TEST_F(EnergyTotal, CoveredTimeAndGapAddUpForAPowerMeter) {
    Simulated& bmc = add("dcmi", Scope::Node, 100, false);
    run(3);
    bmc.answers = false;
    run(10);
    bmc.answers = true;
    run(3);
    EXPECT_EQ(total.gap(), 8s);
    EXPECT_EQ(total.joules(), (15 - 8) * 100);
}

TEST_F(EnergyTotal, FollowsAPowerCurveWithinOnePercent) {
    Simulated& bmc = add("dcmi", Scope::Node, 400, false);
    run(1);
    const auto joules_at = [](double second) {
        return 400 * second - 2000 * std::cos(second / 10);
    };
    for (int second = 1; second <= 100; ++second) {
        bmc.watts = 400 + 200 * std::sin(second / 10.0);
        run(1);
        const double truth = joules_at(second) - joules_at(0);
        ASSERT_NEAR(total.joules().value(), truth, truth / 100);
    }
}

TEST_F(EnergyTotal, PrefersTheSourceThatCoveredARestart) {
    add("dcmi", Scope::Node, 300, false);
    add("rapl", Scope::Processors, 200);
    run(3);
    total = from_value<NodeTotal>(to_value(total));
    pass(20s);
    run(1);
    EXPECT_EQ(total.joules(), 2 * 300 + 21 * 200);
    EXPECT_EQ(tariffs.measured.source, "rapl");
    EXPECT_EQ(tariffs.outlook.source, "dcmi");
    EXPECT_EQ(total.gap(), 0s);
}

TEST_F(EnergyTotal, NeverFallsOrOvercountsWhateverHappens) {
    std::mt19937 random(7);
    Simulated& bmc = add("xcc", Scope::Node, 500);
    Simulated& rapl = add("rapl", Scope::Processors, 200);
    run(2);
    double truth = 500;
    for (int round = 0; round < 3000; ++round) {
        bmc.watts = 450 + static_cast<double>(random() % 100);
        bmc.answers ^= random() % 10 == 0;
        rapl.answers ^= random() % 20 == 0;
        if (random() % 200 == 0)
            bmc.joules = 0;
        if (random() % 50 == 0) {
            total = from_value<NodeTotal>(to_value(total));
            bmc.gauge.counter = from_value<Counter>(to_value(bmc.gauge.counter));
        }
        const double jobs = *total.job_joules();
        const double idle = *total.idle_joules();
        run(1);
        total.charge_jobs(static_cast<double>(random() % 900) - 200);
        truth += bmc.watts;
        ASSERT_GE(*total.job_joules(), jobs);
        ASSERT_GE(*total.idle_joules(), idle);
        ASSERT_EQ(*total.job_joules() + *total.idle_joules(), *total.joules());
        ASSERT_LE(*total.joules(), truth * 1.01 + 300);
    }
    EXPECT_GT(*total.joules(), truth * 0.9);
}

} // namespace
} // namespace corral::energy
