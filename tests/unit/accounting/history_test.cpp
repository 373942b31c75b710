#include "accounting/history.h"
#include "base/value.h"
#include "fixtures.h"

namespace corral {
namespace {

Record ended(const Id& id, uid_t uid = 1000, Usec end = 100s) {
    Record record;
    record.id = id;
    record.uid = uid;
    record.state = State::Completed;
    record.start = end - 10s;
    record.end = end;
    return record;
}

struct HistoryTest : testing::Test {
    std::vector<std::string> ids(HistoryQuery query, std::optional<uid_t> owner = {}) {
        std::vector<std::string> found;
        for (bool more = true; more;) {
            const HistoryPage page = history.query(query, owner);
            const Value records = parse_json(page.records);
            for (const Value& record : records.array())
                found.push_back(record["id"].string());
            query.cursor = page.cursor;
            more = page.more;
        }
        return found;
    }

    TemporaryTree tree;
    History history{tree.path() + "/history.db"};
};

TEST_F(HistoryTest, AddingTwiceKeepsTheFirst) {
    Record record = ended(Id(1, 0));
    record.name = "'); DROP TABLE records; --";
    history.add({record});
    history.add({ended(Id(1, 0)), ended(Id(1))});
    EXPECT_EQ(history.find(Id(1, 0)).value().name, record.name);
    EXPECT_THAT(ids({}), ElementsAre("1", "1.0"));
}

TEST_F(HistoryTest, SelectsByOwnerAndOverlappingTime) {
    history.add({ended(Id(1), 1000, 100s), ended(Id(2), 1001, 200s), ended(Id(3), 1000, 300s)});
    EXPECT_THAT(ids({}, 1000), ElementsAre("1", "3"));
    HistoryQuery query;
    query.since = 195s;
    query.until = 295s;
    EXPECT_THAT(ids(query), ElementsAre("2", "3"));
}

TEST_F(HistoryTest, PagesMissNothingAndRepeatNothing) {
    std::vector<Record> records;
    std::vector<std::string> expected;
    for (int step = 0; step < 100; ++step) {
        records.push_back(ended(Id(5, step)));
        records.back().cwd.assign(20'000, 'x');
        expected.push_back(records.back().id.text());
    }
    history.add(records);
    EXPECT_TRUE(history.query({}, {}).more);
    EXPECT_EQ(ids({}), expected);
}

TEST_F(HistoryTest, ExpiresOnlyWhatIsOld) {
    history.add({ended(Id(1), 0, 100s), ended(Id(2), 0, 200s)});
    EXPECT_FALSE(history.expire(150s));
    EXPECT_THAT(ids({}), ElementsAre("2"));
}

} // namespace
} // namespace corral
