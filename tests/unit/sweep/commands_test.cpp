#include "fixtures.h"
#include "helper/sweep/command_list.h"
#include "protocol/sweep.h"
#include "spool/command_log.h"

namespace corral::sweep {
namespace {

std::vector<std::string> commands_in(std::string_view input, size_t piece) {
    CommandList list;
    std::vector<std::string> found;
    for (size_t at = 0; !list.ended(); at = std::min(at + piece, input.size())) {
        list.add(input.substr(at, piece));
        while (const auto command = list.next())
            found.push_back(*command);
    }
    return found;
}

TEST(CommandList, ReadsAnUntidyFileLikeACleanOneHoweverItArrives) {
    const std::string input = "\xef\xbb\xbf# first\r\n\r\n a #b\r\n \t\n  # note\né\nlast";
    for (size_t piece = 1; piece <= input.size(); ++piece)
        EXPECT_THAT(commands_in(input, piece), ElementsAre(" a #b", "é", "last")) << piece;
}

TEST(CommandList, NamesALineThatCannotBeACommand) {
    EXPECT_THAT(error_of([] { commands_in("a\n\n" + std::string(200'000, 'x'), 65536); }),
                HasSubstr("line 3 is longer"));
    EXPECT_THAT(error_of([] {
                    commands_in({"a\nb\0c\n", 6}, 6);
                }),
                HasSubstr("line 2 holds a NUL"));
    EXPECT_THAT(error_of([] { commands_in("# all\ra\rb\r", 3); }),
                HasSubstr("line 1 holds a carriage return"));
    EXPECT_THAT(error_of([] { commands_in("# a \\\necho \\\\\nrm -r \\\r\n  b\n", 3); }),
                HasSubstr("line 3 ends in a backslash"));
}

TEST(CommandList, LimitsALineWhateverItIsMadeOf) {
    const std::string longest(longest_command, 'x');
    EXPECT_THAT(commands_in(longest + "\r\n", 65536), ElementsAre(longest));
    EXPECT_THAT(error_of([&] { commands_in(longest + "x\n", 65536); }), HasSubstr("is longer"));
    CommandList endless;
    endless.add(std::string(200'000, '\r'));
    EXPECT_THAT(error_of([&] { endless.next(); }), HasSubstr("line 1 is longer"));
}

TEST(CommandLog, GivesEachCommandOnceAndTheUnfinishedAsLost) {
    const TemporaryTree spool;
    Record sweep;
    sweep.id = Id(3, 0);
    CommandLog log(spool.path(), sweep.id);
    std::vector<Record> commands;
    for (int index = 0; index < 3; ++index) {
        log.started(commands.emplace_back(describe_command(sweep, index, "true")));
        commands.back().state = State::Completed;
    }
    log.ended(commands[1]);
    log.rotate();
    log.ended(commands[2]);

    std::vector<std::string> filed;
    const auto file = [&](const std::vector<Record>& records) {
        for (const Record& record : records)
            filed.push_back(format("{} {}", record.id, name_of(record.state)));
    };
    collect_commands(spool.path(), sweep.id, nullptr, file);
    EXPECT_THAT(filed, ElementsAre("3.0_1 completed"));
    collect_commands(spool.path(), sweep.id, &sweep, file);
    EXPECT_THAT(filed, ElementsAre("3.0_1 completed", "3.0_2 completed", "3.0_0 lost"));
    EXPECT_TRUE(Directory(spool.path()).list().empty());
}

} // namespace
} // namespace corral::sweep
