#include "fixtures.h"
#include "helper/mpi/pmi1.h"

namespace corral::pmi {

class Pmi1Test : public testing::Test {
protected:
    Pmi1Test() {
        for (const Pmi1::Peer peer : {0U, 1U})
            ask(peer, format("cmd=initack pmiid={}\n", peer));
        told.clear();
    }

    std::string ask(Pmi1::Peer peer, std::string_view bytes) {
        open = server.receive(peer, bytes);
        return std::exchange(sent[peer], {});
    }

    std::map<Pmi1::Peer, std::string> sent;
    std::vector<std::string> told;
    bool open = true;
    Pmi1 server{2, [this](Pmi1::Peer peer, std::string_view bytes) { sent[peer] += bytes; },
                [this](const Word& word) {
                    told.push_back(format("{} {} {} {}", static_cast<char>(word.verb), word.rank,
                                          word.code, word.text));
                }};
};

TEST_F(Pmi1Test, ABarrierOpensWhenAllAreInAndCanBeUsedAgain) {
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(ask(0, "cmd=barrier_in\n"), "");
        EXPECT_EQ(ask(1, "cmd=barrier_in\n"), "cmd=barrier_out rc=0\n");
        EXPECT_EQ(ask(0, ""), "cmd=barrier_out rc=0\n");
    }
}

TEST_F(Pmi1Test, AValueKeepsItsSpacesHoweverItArrives) {
    std::string reply;
    for (const char byte : std::string_view("cmd=put  kvsname=corral key=k value=a b=c \n"))
        reply += ask(0, {&byte, 1});
    EXPECT_EQ(reply, "cmd=put_result rc=0\n");
    EXPECT_EQ(ask(1, "cmd=get key=k\ncmd=get key=other\ncmd=get key=PMI_process_mapping\n"),
              "cmd=get_result rc=0 value=a b=c \ncmd=get_result rc=-1 msg=key_not_found\n"
              "cmd=get_result rc=0 value=(vector,(0,1,2))\n");
}

TEST_F(Pmi1Test, AValueAboveTheAnnouncedLimitIsRefused) {
    const std::string put = "cmd=put key=k value=" + std::string(Pmi1::longest_value, 'x');
    EXPECT_EQ(ask(0, put + "\n"), "cmd=put_result rc=0\n");
    EXPECT_EQ(ask(0, put + "x\n"), "cmd=put_result rc=-1 msg=too_long\n");
}

TEST_F(Pmi1Test, NamesArePublishedOnce) {
    EXPECT_EQ(ask(0, "cmd=publish_name service=s port=p\n"), "cmd=publish_result rc=0\n");
    EXPECT_THAT(ask(1, "cmd=publish_name service=s port=q\n"), HasSubstr("rc=1"));
    EXPECT_EQ(ask(1, "cmd=lookup_name service=s\n"), "cmd=lookup_result rc=0 port=p\n");
    EXPECT_EQ(ask(0, "cmd=unpublish_name service=s\n"), "cmd=unpublish_result rc=0\n");
    EXPECT_THAT(ask(1, "cmd=lookup_name service=s\n"), HasSubstr("rc=1"));
}

TEST_F(Pmi1Test, OnlyARankThatHasNotFinalizedIsMissed) {
    ask(0, "cmd=finalize\n");
    server.closed(0);
    server.closed(1);
    EXPECT_THAT(told, ElementsAre("F 0 0 ", "L 1 0 "));
}

TEST_F(Pmi1Test, NothingIsServedAfterAnAbort) {
    EXPECT_EQ(ask(1, "cmd=abort exitcode=0\ncmd=finalize\n"), "");
    EXPECT_FALSE(open);
    EXPECT_THAT(told, ElementsAre("A 1 0 "));
}

TEST_F(Pmi1Test, ABadRequestIsNamedAndEndsItsConnection) {
    const std::pair<std::string, const char*> cases[] = {
        {"cmd=get\n", "without key="},
        {"cmd=get key\n", "malformed"},
        {"cmd=get key=a key=b\n", "malformed"},
        {"cmd=abort exitcode=99999999999\n", "wants a number"},
        {"cmd=init pmi_version=2\n", "asked for PMI-2"},
        {"mcmd=spawn\n", "MPI_Comm_spawn"},
        {"cmd=barrier_in\ncmd=barrier_in\n", "barrier twice"},
        {std::string(Pmi1Line::longest + 1, 'x'), "more than 4096 bytes"}};
    Pmi1::Peer peer = 2;
    for (const auto& [request, reason] : cases) {
        ask(++peer, "cmd=initack pmiid=1\n" + request);
        EXPECT_FALSE(open);
        EXPECT_THAT(told.back(), testing::AllOf(testing::StartsWith("R 1"), HasSubstr(reason)));
    }
    ask(++peer, "cmd=initack pmiid=2\n");
    EXPECT_EQ(told.back(), "B 0 0 a task claimed to be rank 2, but the ranks are 0 to 1");
}

} // namespace corral::pmi
