#include "base/hostlist.h"
#include "fixtures.h"

#include <random>
#include <set>

namespace corral {
namespace {

TEST(Hostlist, ExpandsAsSlurmDoes) {
    EXPECT_THAT(expand_hostlist("b,n[08-10,3] a"),
                ElementsAre("b", "n08", "n09", "n10", "n3", "a"));
    EXPECT_THAT(expand_hostlist("r[0-1]_b[9-10].ib"),
                ElementsAre("r0_b9.ib", "r0_b10.ib", "r1_b9.ib", "r1_b10.ib"));
    EXPECT_THAT(expand_hostlist("n1,n[1-2],,n01"), ElementsAre("n1", "n2", "n01"));
    EXPECT_EQ(expand_hostlist("n[1-65536]").size(), most_hosts);
}

TEST(Hostlist, RefusesWhatIsNoListOfNames) {
    for (const char* text : {"n[3-1]", "n[]", "n[1-]", "n[a]", "n[1-2-3]", "n[[1]]"})
        EXPECT_THAT(error_of([&] { expand_hostlist(text); }), HasSubstr("is not a range")) << text;
    for (const char* text : {"-oProxyCommand=x", "a;b", "$(x)", "n1]", "%h", "é"})
        EXPECT_THAT(error_of([&] { expand_hostlist(text); }), HasSubstr("not a host name")) << text;
    for (const char* text : {"n[0-65536]", "n[0-999999999999]", "a[1-999]b[1-999]c[1-999]"})
        EXPECT_THAT(error_of([&] { expand_hostlist(text); }), HasSubstr("at most 65536")) << text;
    EXPECT_THAT(error_of([] { expand_hostlist("n[1,2"); }), HasSubstr("lacks its"));
    EXPECT_EQ(error_of([] { expand_hostlist(" ,"); }), "it names no host");
}

TEST(Hostlist, CompressesRuns) {
    EXPECT_EQ(compress_hostlist({"n10", "n9", "login", "n12", "g001", "g002", "x7"}),
              "g[001-002],login,n[9-10,12],x7");
    EXPECT_EQ(compress_hostlist({"n099", "n100", "n1", "n01"}), "n[1,01,099-100]");
}

TEST(Hostlist, CompressingAndExpandingGivesTheSameHosts) {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::set<std::string> hosts;
        for (size_t count = 1 + random() % 60; count > 0; --count)
            hosts.insert(format("{}{:0{}}{}", random() % 2 ? "n" : "r2-", random() % 120,
                                1 + random() % 3, random() % 9 ? "" : ".ib"));
        const Hosts again = expand_hostlist(compress_hostlist({hosts.begin(), hosts.end()}));
        EXPECT_EQ(std::set(again.begin(), again.end()), hosts);
    }
}

TEST(HostFile, ReadsWhatEditorsAndMpiLaunchersWrite) {
    for (const char* content :
         {"n1\nn2\nn3", "\xEF\xBB\xBFn1\r\nn2\r\nn3\r\n", "# rack 1\n\n n[1-3] # up\n",
          "n1 slots=4 max_slots=8\nn2:4\nn3*2\n", "n1\nn1\nn2,\tn3\n", "n1 4\nn2\t16 n3 2\n",
          "n1 slots = 4\nn2 slots =2\nn3 slots= 1", "      4 n1\nn[2, 3],8\n"})
        EXPECT_THAT(parse_host_file(content), ElementsAre("n1", "n2", "n3")) << content;
    EXPECT_THAT(error_of([] { parse_host_file("n1\nn2;n3\n"); }), HasSubstr("line 2: \"n2;n3\""));
    EXPECT_THAT(error_of([] { parse_host_file("\xFF\xFEn"); }), HasSubstr("UTF-16"));
}

} // namespace
} // namespace corral
