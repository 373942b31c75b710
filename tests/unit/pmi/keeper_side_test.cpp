#include "fixtures.h"
#include "helper/mpi/pmix_greeting.h"
#include "keeper/step/mpi_roll.h"
#include "keeper/step/mpi_variables.h"

#include <sys/wait.h>

namespace corral::pmi {
namespace {

using Verb = Word::Verb;
using testing::Contains;

std::string verdict(const std::optional<Fault>& fault) {
    return fault
               ? format("{} [{}]", fault->cause.reason, fault->cause.outcome.exit_code.value_or(-1))
               : "";
}

Roll joined(int size) {
    Roll roll(size);
    for (int rank = 0; rank < size; ++rank)
        roll.hear({Verb::Joined, rank});
    return roll;
}

} // namespace

TEST(MpiRoll, AnEarlyExitCountsOnlyOnceAnotherRankJoins) {
    Roll roll(3);
    EXPECT_EQ(verdict(roll.exited(2, W_EXITCODE(4, 0))), "");
    EXPECT_EQ(verdict(roll.exited(1, 0)), "");
    EXPECT_EQ(verdict(roll.hear({Verb::Joined, 0})),
              "rank 2 exited with code 4 before MPI_Init, where other ranks wait for it [4]");
}

TEST(MpiRoll, ARankMustComeToEveryRound) {
    Roll roll = joined(2);
    for (const int rank : {0, 1}) {
        roll.hear({Verb::Finalized, rank});
        roll.hear({Verb::Left, rank});
    }
    EXPECT_EQ(verdict(roll.exited(1, 0)), "");
    EXPECT_THAT(verdict(roll.hear({Verb::Joined, 0})),
                HasSubstr("rank 1 exited with code 0 before"));
}

TEST(MpiRoll, TheFirstToGoIsBlamedAndNotThoseWhoNotice) {
    Roll roll = joined(3);
    EXPECT_EQ(verdict(roll.hear({Verb::Left, 2})), "");
    EXPECT_EQ(verdict(roll.hear({Verb::Aborted, 0, 1})), "");
    EXPECT_EQ(verdict(roll.exited(1, W_EXITCODE(1, 0))), "");
    EXPECT_EQ(verdict(roll.missing()), "rank 2 lost its MPI process before MPI_Finalize [1]");
    EXPECT_EQ(verdict(roll.exited(2, SIGBUS)),
              "rank 2 was killed by SIGBUS before MPI_Finalize [-1]");
}

TEST(MpiRoll, AnAbortCodeNeverWrapsToSuccess) {
    EXPECT_EQ(verdict(joined(2).hear({Verb::Aborted, 1, 256})), "rank 1 aborted with code 256 [1]");
    EXPECT_EQ(verdict(joined(2).hear({Verb::Aborted, 1, -1, "why"})),
              "rank 1 aborted with code -1: why [255]");
}

TEST(MpiRoll, ARankCannotBeInTwoProgramsAtOnce) {
    EXPECT_THAT(verdict(joined(2).hear({Verb::Joined, 1})), HasSubstr("rank 1 started a second"));
}

TEST(MpiWord, RootTakesOnlyRanksOfTheStepAndPrintableText) {
    const Word word = Word::decode(Word{Verb::Aborted, 3, -7, "a\nb"}.encode(), 4);
    EXPECT_EQ(std::tuple(word.verb, word.rank, word.code, word.text),
              std::tuple(Verb::Aborted, 3, -7, "a\\nb"));
    for (const std::string& packet : {Word{Verb::Left, 4}.encode(), Word{Verb::Left, -1}.encode(),
                                      std::string("J"), std::string(9, '\0')})
        EXPECT_EQ(Word::decode(packet, 4).text, "its MPI server broke the protocol");
}

TEST(MpiVariables, TheUsersSettingsWinAndAloneReachANestedStep) {
    const std::vector<std::string> own{"A=1", "OMPI_MCA_btl_vader_backing_directory=/mine"};
    std::vector<std::string> environment = own;
    add_step_variables(environment, {}, 4000, true, false);
    EXPECT_THAT(environment, Contains("PMI_PORT=127.0.0.1:4000"));
    EXPECT_THAT(environment, Contains("OMPI_MCA_mpi_oversubscribe=1"));
    forget_calling_step(environment);
    EXPECT_EQ(environment, own);
}

TEST(PmixGreeting, GivesARankOnlyWhenItIsWholeAndInRange) {
    using namespace std::string_literals;
    const Plan plan{MpiMode::Auto, 300, "", "", "space", ""};
    EXPECT_EQ(rank_in_pmix_greeting("\xff..space\0\0\0\1\2.."s, plan), 258);
    EXPECT_EQ(rank_in_pmix_greeting("\xff..space\0\0\0\1"s, plan), std::nullopt);
    EXPECT_EQ(rank_in_pmix_greeting("\xff..space\0\0\0\2\0"s, plan), std::nullopt);
}

} // namespace corral::pmi
