// What a released energy service left in /run opens whole after an upgrade.
#include "energy/books.h"
#include "energy/counter.h"
#include "energy/node_total.h"
#include "energy/report.h"
#include "fixtures.h"
#include "stored_folder.h"

namespace corral::energy {
namespace {

const std::string version_one = CORRAL_STORED "/version-1/energy";

/// Fields may have been added, but none lost or changed.
void expect_kept(const Value& stored, const Value& read) {
    EXPECT_FALSE(stored.object().empty());
    for (const Value::Member& field : stored.object()) {
        if (field.key != "version") {
            EXPECT_EQ(to_json(read[field.key]), to_json(field.value)) << field.key;
        }
    }
}

template <class Entry>
void expect_file_kept(const std::string& name) {
    const auto bytes = read_file(version_one + "/" + name);
    expect_kept(parse_cbor(bytes.value()), to_value(decode_entry<Entry>(bytes).value()));
}

TEST(StoredEnergy, KeepsTheCountersOfVersionOne) {
    const Statement statement(version_one);
    const Value saved = parse_cbor(statement.counters());
    expect_kept(saved["total"], to_value(from_value<NodeTotal>(saved["total"])));
    expect_kept(saved["meters"]["cray"], to_value(from_value<Counter>(saved["meters"]["cray"])));
    EXPECT_EQ(statement.outlook().source, "cray");
    EXPECT_NEAR(statement.outlook().node_watts, 400, 5);
    expect_file_kept<Report>("status");
}

TEST(StoredEnergy, KeepsTheAccountsOfVersionOne) {
    expect_file_kept<Opening>("accounts/4@1487953021");
    expect_file_kept<Opening>("accounts/4.0@1487955372");
    const Figures figures = figures_of(Statement(version_one).find("4@1487953021").value());
    EXPECT_EQ(figures.source, "cray");
    EXPECT_EQ(figures.joules, 51.652908);
    EXPECT_EQ(figures.node_joules, 2198.600734);
    EXPECT_EQ(figures.gap, 0s);
}

} // namespace
} // namespace corral::energy
