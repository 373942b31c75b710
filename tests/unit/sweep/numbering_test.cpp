#include "base/text.h"
#include "fixtures.h"
#include "helper/sweep/numbering.h"

#include <random>

namespace corral::sweep {
namespace {

size_t fingerprint_of(const std::string& text) {
    return std::hash<std::string>()(lowercase(text)) | 1;
}

/// One letter an index: small if it completed, capital if it failed, and "." if it has no record.
Numbering::Past past_of(std::string_view letters) {
    Numbering::Past past{{}, fingerprint_of};
    for (const char letter : letters)
        past.commands.push_back({letter == '.' ? 0 : fingerprint_of({letter}), letter >= 'a'});
    return past;
}

/// The input has one letter a line, and arrives a line at a time.
std::vector<NumberedCommand> number(std::string_view before, std::string_view input) {
    Numbering numbering(past_of(before));
    CommandList list;
    std::vector<NumberedCommand> commands;
    for (size_t at = 0; at <= input.size(); ++at) {
        list.add(at < input.size() ? std::string{input[at], '\n'} : "");
        while (auto command = numbering.next(list))
            commands.push_back(std::move(*command));
    }
    return commands;
}

std::string what_runs(std::string_view before, std::string_view input) {
    std::vector<std::string> run;
    for (const NumberedCommand& command : number(before, input))
        if (!command.done)
            run.push_back(format("{}{}", command.text, command.index));
    return join(run, " ");
}

TEST(Numbering, AnUnchangedInputRunsWhatHasNotCompletedInItsPlace) {
    EXPECT_EQ(what_runs("", "aab"), "a0 a1 b2");
    EXPECT_EQ(what_runs("aBc", "abcd"), "b1 d3");
    EXPECT_EQ(what_runs("aAa.a", "aaaaaa"), "a1 a3 a5");
}

TEST(Numbering, AnAddedLineRunsAloneUnderAFreeIndex) {
    EXPECT_EQ(what_runs("abc", "xabc"), "x3");
    EXPECT_EQ(what_runs("Abc", "xyabzc"), "x3 y4 a0 z5");
    EXPECT_EQ(what_runs("aaa", "xaaa"), "x3");
    EXPECT_EQ(what_runs("abc", "aabc"), "a3");
}

TEST(Numbering, AnEditedLineKeepsItsIndex) {
    EXPECT_EQ(what_runs("abc", "xbc"), "x0");
    EXPECT_EQ(what_runs("abc", "xyz"), "x0 y1 z2");
    EXPECT_EQ(what_runs("aaa", "axa"), "x1");
}

TEST(Numbering, RemovingOrShufflingLinesRunsNothingAgain) {
    EXPECT_EQ(what_runs("abC", "bcd"), "c2 d3");
    EXPECT_EQ(what_runs("abcd", "dcba"), "");
}

TEST(Numbering, NoIndexIsGivenTwiceAndOnlyWhatCompletedIsSkipped) {
    std::mt19937 random(1);
    const auto pick = [&](std::string_view letters) {
        std::string text(random() % 12, ' ');
        for (char& letter : text)
            letter = letters[random() % letters.size()];
        return text;
    };
    for (int round = 0; round < 2000; ++round) {
        const std::string before = pick("abcdeABC.");
        const std::string input = pick("abcdexy");
        std::set<int> indices;
        std::string texts;
        for (const NumberedCommand& command : number(before, input)) {
            const auto index = static_cast<size_t>(command.index);
            texts += command.text;
            ASSERT_TRUE(indices.insert(command.index).second) << before << " " << input;
            ASSERT_EQ(command.done, index < before.size() && before[index] == command.text[0])
                << before << " " << input;
        }
        ASSERT_EQ(texts, input) << before;
    }
}

} // namespace
} // namespace corral::sweep
