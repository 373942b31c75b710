#include "base/text.h"
#include "protocol/packed_rows.h"

#include <gtest/gtest.h>

namespace corral {
namespace {

TEST(PackedRows, EachRowComesBackAsItWas) {
    Alive waiting;
    waiting.record.id = Id::parse("7");
    waiting.record.name = "n\xc3\xa4me";
    waiting.record.command = {"sh", "", "a b"};
    waiting.record.time_limit = 0us;
    WaitingFields& wait = waiting.waiting.emplace();
    wait.waits_for = Wait::Held;
    wait.held = true;
    wait.nice = -5;
    Alive running;
    running.record.id = Id::parse("8.1");
    running.record.ntasks = 0; // Empty, but not the default.
    running.record.start = Usec(1'800'000'000'000'000);
    running.phase = Phase::Suspended;
    running.live = {"corral-8-1.scope", std::vector<pid_t>(), Bytes(1L << 40), {}};
    running.sweep = SweepFields{{{Id::parse("8.1").command(3), "true", 5us}}};
    const std::vector<Alive> rows{waiting, running};

    std::string packed;
    for (const Alive& row : rows)
        append_row(packed, row);
    std::vector<Alive> read;
    read_rows(packed, [&](Alive&& row) { read.push_back(std::move(row)); });
    EXPECT_EQ(to_json(to_value(read)), to_json(to_value(rows)));
}

} // namespace
} // namespace corral
