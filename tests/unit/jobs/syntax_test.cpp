// Arrays, dependencies and limits, as people write them.
#include "fixtures.h"
#include "job/config.h"
#include "job/dependency.h"
#include "machines.h"

#include <random>
#include <set>

namespace corral {
namespace {

TEST(ArraySpec, TakesSbatchsForms) {
    for (const auto& [given, kept] :
         std::map<std::string, std::string>{{"1-5", "1-5"},
                                            {"0-15:4", "0-12:4"},
                                            {"7", "7"},
                                            {"9,1,3-4", "1,3-4,9"},
                                            {"1-5,3-7", "1-7"},
                                            {"0-8:2,1-9:2", "0-9"},
                                            {"[1-3]", "1-3"},
                                            {" 1-3%2 ", "1-3"},
                                            {"2147483646-2147483647", "2147483646-2147483647"}})
        EXPECT_EQ(ArraySpec::parse(given).indices.text(), kept) << given;
    EXPECT_EQ(ArraySpec::parse("1-9%3").most_at_once, 3);
    EXPECT_EQ(ArraySpec::parse("1-1000000").indices.size(), 1'000'000);
}

TEST(ArraySpec, RefusesTheRest) {
    for (const char* text : {"", "%2", "5-1", "-1", "1-", "1-5:0", "1,,2", "a", "1-5%x", "1-$N",
                             "1-99999999999", "0-2147483647"})
        EXPECT_NE(error_of([&] { ArraySpec::parse(text); }), "(no error)") << text;
}

TEST(IndexSet, AgreesWithAPlainSet) {
    std::mt19937 random(5);
    for (int round = 0; round < 200; ++round) {
        IndexSet set =
            IndexSet::parse(format("{}-{}:{}", random() % 5, 20 + random() % 20, 1 + random() % 3));
        std::set<int> plain;
        set.where([&](int index) { return plain.insert(index).second; });
        for (int change = 0; change < 100; ++change) {
            const int index = static_cast<int>(random() % 45);
            if (random() % 2) {
                set.insert(index);
                plain.insert(index);
            } else {
                set.erase(index);
                plain.erase(index);
            }
            const IndexSet reread = IndexSet::parse(set.text());
            ASSERT_EQ(set.size(), plain.size());
            for (int each = 0; each < 45; ++each)
                ASSERT_TRUE(set.has(each) == plain.contains(each) &&
                            reread.has(each) == set.has(each))
                    << set.text();
        }
    }
}

TEST(IndexSet, StaysShortWhenElementsEndALittleOutOfOrder) {
    std::mt19937 random(6);
    IndexSet set;
    for (int block = 0; block < 500; ++block) {
        std::array<int, 8> order{0, 1, 2, 3, 4, 5, 6, 7};
        std::shuffle(order.begin(), order.end(), random);
        for (const int offset : order)
            set.insert(block * 8 + offset);
    }
    EXPECT_EQ(set.text(), "0-3999");
}

TEST(Dependency, TakesSbatchsForms) {
    for (const auto& [given, kept] :
         std::map<std::string, std::string>{{"afterok:1:2", "afterok:1,afterok:2"},
                                            {"afterok:1?afternotok:2", "afterok:1?afternotok:2"},
                                            {"after:3+10,singleton", "after:3+10,singleton"},
                                            {"aftercorr:4", "aftercorr:4"},
                                            {"5", "afterany:5"},
                                            {"afterok:6_7", "afterok:6_7"},
                                            {"afterok:6_*", "afterok:6"},
                                            {"AfterOK:8.0", "afterok:8"},
                                            {"0", ""},
                                            {"", ""}})
        EXPECT_EQ(Dependency::parse(given).describe(false), kept) << given;
    for (const char* text :
         {"afterok", "afterok:", "afterok:x", "before:1", "afterok:1,after:2?after:3",
          "afterok:1+5", "afterok:1.2", "singleton:1", "afterok:1,"})
        EXPECT_NE(error_of([&] { Dependency::parse(text); }), "(no error)") << text;
}

TEST(UserLimits, AreTheUsersOwnThenTheMostGenerousGroupsThenTheNodes) {
    const TemporaryTree tree;
    const std::string long_name(60, 'g');
    tree.write("corral.conf",
               "[Node]\nMaxCPUsPerUser=8\nMaxTimeSec=1d\nDefaultTimeSec=2h\nMaxGPUsPerUser=1\n"
               "[Group students]\nMaxCPUsPerUser=2\nMaxTimeSec=1h\n"
               "[Group " +
                   long_name +
                   "]\nMaxCPUsPerUser=4\nMaxTimeSec=infinity\n"
                   "[User ann]\nMaxCPUsPerUser=1\nMaxGPUsPerUser=3\nMaxGPUsPerUser=\n");
    const NodeConfig config = NodeConfig::load(tree.path(), Mode::System);
    EXPECT_EQ(config.limits_of("bo", {}).max_cpus, 8);
    EXPECT_EQ(config.limits_of("bo", {"students"}).max_cpus, 2);
    EXPECT_EQ(JobLimits(config.limits_of("bo", {"students"}), {}).default_time, 1h);
    EXPECT_EQ(config.limits_of("bo", {long_name, "students"}).max_cpus, 4);
    EXPECT_EQ(config.limits_of("bo", {long_name, "students"}).max_time, std::nullopt);
    EXPECT_EQ(config.limits_of("ann", {long_name}).max_cpus, 1);
    EXPECT_EQ(config.limits_of("ann", {}).max_gpus, 1);
    tree.write("corral.conf", "[User ann]\nProlog=/bin/true\n");
    EXPECT_THAT(error_of([&] { NodeConfig::load(tree.path(), Mode::System); }),
                HasSubstr(":2: [User ann] has no setting Prolog="));
    tree.write("corral.conf", "[Node]\nLicenses=ansys*4\n");
    EXPECT_THAT(error_of([&] { NodeConfig::load(tree.path(), Mode::System); }),
                HasSubstr("follows a colon"));
}

TEST(IndexSet, UnionIntersectionAndDifferenceAgreeWithItsMembers) {
    std::mt19937 random(1);
    const auto any_set = [&] {
        std::string text;
        for (int low = between(random, 0, 9), runs = between(random, 0, 4); runs > 0; --runs) {
            const int high = low + between(random, 0, 20);
            text += format("{}{}-{}:{}", text.empty() ? "" : ",", low, high, between(random, 1, 3));
            low = high + between(random, 1, 5);
        }
        return IndexSet::parse(text);
    };
    for (int round = 0; round < 3000; ++round) {
        const IndexSet a = any_set();
        const IndexSet b = any_set();
        const std::array merged{a | b, a & b, a - b};
        std::array<int64_t, 3> sizes{};
        for (int index = 0; index < 120; ++index) {
            const bool in_a = a.has(index);
            const bool in_b = b.has(index);
            const std::array expected{in_a || in_b, in_a && in_b, in_a && !in_b};
            for (size_t each = 0; each < merged.size(); ++each) {
                ASSERT_EQ(merged[each].has(index), expected[each]) << a.text() << " " << b.text();
                sizes[each] += expected[each] ? 1 : 0;
            }
        }
        ASSERT_THAT(sizes, ElementsAre(merged[0].size(), merged[1].size(), merged[2].size()));
    }
    EXPECT_EQ((IndexSet::parse("2147483640-2147483647") - IndexSet::parse("0,2147483646")).text(),
              "2147483640-2147483645,2147483647");
}

} // namespace
} // namespace corral
