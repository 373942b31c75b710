#include "accounting/history.h"
#include "base/directory.h"
#include "base/value.h"
#include "fixtures.h"
#include "stored_folder.h"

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

TEST_F(HistoryTest, FindsTheMembersOfSlurmsArrayOnlyIfAsked) {
    std::vector<Record> records{ended(Id(1)), ended(Id(1, 0)), ended(Id(2)), ended(Id(3))};
    for (Record& record : records)
        record.slurm_job_id = std::to_string(70 + record.id.job_number());
    records[0].slurm.array_job_id = records[2].slurm.array_job_id = "72";
    history.add(records);
    HistoryQuery query;
    query.slurm_job_id = "72";
    EXPECT_THAT(ids(query), ElementsAre("2"));
    query.slurm_members = true;
    EXPECT_THAT(ids(query), ElementsAre("1", "1.0", "2"));
    EXPECT_EQ(history.expire(1h), 4);
}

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

TEST_F(HistoryTest, KeepsEachRunAndFindsTheLatest) {
    Record again = ended(Id(1));
    again.restarts = 1;
    history.add({again, ended(Id(1))});
    EXPECT_EQ(history.find(Id(1)).value().restarts, 1);
    EXPECT_THAT(ids({}), ElementsAre("1", "1"));
}

TEST_F(HistoryTest, FindsAnArraysElementsByTheArraysId) {
    std::vector<Record> records{ended(Id(1)), ended(Id(2))};
    for (const Id& id : {Id(3), Id(3, 1), Id(4)}) {
        records.push_back(ended(id));
        records.back().array_job = Id(1);
        records.back().array_index = id.job_number() + 10;
    }
    history.add(records);
    EXPECT_EQ(history.find(Id::parse("1_13")).value().id, Id(3));
    EXPECT_EQ(history.find(Id::parse("1_13.1")).value().id, Id(3, 1));
    HistoryQuery query;
    query.ids = {Id(1)};
    EXPECT_THAT(ids(query), ElementsAre("1", "3", "3.1", "4"));
    query.ids = {Id::parse("1_13")};
    EXPECT_THAT(ids(query), ElementsAre("3", "3.1"));
}

TEST(HistoryMigration, KeepsEveryRecordAndGoesOnCountingArrivals) {
    const TemporaryTree tree;
    const std::string path = tree.path() + "/history.db";
    Database(path).execute((read_file(CORRAL_STORED "/version-1/history.sql").value() +
                            "UPDATE sqlite_sequence SET seq = 500")
                               .c_str());
    const auto count = [&](const char* statement) {
        Database database(path);
        Rows row = database.query(statement);
        return row.next() ? row.integer(0) : -1;
    };
    const int64_t before = count("SELECT count(*) FROM documents");
    History history(path);
    EXPECT_EQ(count("SELECT count(*) FROM records JOIN documents USING (arrival)"), before);
    EXPECT_EQ(history.find(Id(1)).value().id, Id(1));
    history.add({ended(Id(900))});
    EXPECT_EQ(count("SELECT max(arrival) FROM records"), 501);
    history.expire(Usec::max());
    EXPECT_EQ(count("SELECT count(*) FROM documents"), 0);
}

TEST_F(HistoryTest, ExpiresOnlyWhatIsOld) {
    history.add({ended(Id(1), 0, 100s), ended(Id(2), 0, 200s)});
    EXPECT_EQ(history.expire(150s), 1);
    EXPECT_EQ(history.expire(150s), 0);
    EXPECT_THAT(ids({}), ElementsAre("2"));
}

} // namespace
} // namespace corral
