#include "fixtures.h"
#include "helper/streams/journal_pace.h"

namespace corral {
namespace {

TEST(JournalLimits, AreReadAsJournaldReadsThem) {
    const TemporaryTree tree;
    EXPECT_EQ(JournalLimit::read(tree.path()).burst, 10'000);
    tree.write("etc/systemd/journald.conf",
               "[Journal]\nRateLimitBurst=1\nRateLimitIntervalSec=1min\n");
    tree.write("usr/lib/systemd/journald.conf.d/b.conf", "RateLimitIntervalSec=2s\n");
    tree.write("run/systemd/journald.conf.d/b.conf", "RateLimitBurst = 50\n#RateLimitBurst=7\n");
    tree.write("etc/systemd/journald.conf.d/a.conf", "RateLimitBurst=9\nRateLimitIntervalSec=?\n");
    EXPECT_EQ(JournalLimit::read(tree.path()).burst, 50);
    EXPECT_EQ(JournalLimit::read(tree.path()).interval, 1min);
}

TEST(JournalLimits, NoIntervalHoldsMoreThanTheBurst) {
    JournalPace pace({100, 10s});
    std::vector<Usec> sent;
    for (Usec now = 1h; sent.size() < 1000; now += sent.size() % 300 == 0 ? 1min : 0s)
        sent.push_back(now += pace.spend(now));
    for (size_t i = 100; i < sent.size(); ++i)
        ASSERT_GT(sent[i] - sent[i - 100], 10s);
}

TEST(JournalLimits, WithoutOneNothingWaits) {
    for (JournalPace pace : {JournalPace({0, 30s}), JournalPace({100, 0s})}) {
        EXPECT_TRUE(pace.has_plenty(1'000'000, 1h));
        EXPECT_EQ(pace.spend(1h), 0us);
    }
}

} // namespace
} // namespace corral
