#include "base/text.h"
#include "fixtures.h"
#include "helper/streams/line_merger.h"

#include <random>

namespace corral {
namespace {

struct Page : Sink {
    void write(int, std::string_view more) override { text += more; }
    void remark(std::string_view) override {}
    void finish() override {}
    bool needs_line_ends() const override { return ends_lines; }
    bool is_terminal() const override { return terminal; }

    std::string text;
    bool ends_lines = false;
    bool terminal = false;
};

struct Merging : testing::Test {
    Merging() {
        for (int rank = 0; rank < 3; ++rank)
            lines.add_writer(rank);
    }

    void pass(Usec time) {
        for (; time > 0us && lines.tick(); time -= LineMerger::tick_interval) {
        }
    }

    Page page;
    LineMerger lines{page};
};

TEST_F(Merging, AnUnfinishedLineLetsWholeOnesGoFirst) {
    lines.add(0, "one\ntw");
    lines.add(1, "three\n");
    lines.add(0, "o\n");
    EXPECT_EQ(page.text, "one\nthree\ntwo\n");
}

TEST_F(Merging, APromptShowsAndTheOthersWaitForItsEnd) {
    lines.add(0, "name? ");
    pass(80ms);
    EXPECT_EQ(page.text, "name? ");
    lines.add(1, "other\n");
    pass(4s);
    lines.add(0, "thanks\nnext\n");
    EXPECT_EQ(page.text, "name? thanks\nother\nnext\n");
}

TEST_F(Merging, AProgressBarHoldsTheOthersUpOnlyOnce) {
    lines.add(0, "\r1%");
    pass(80ms);
    lines.add(1, "first\n");
    pass(6s);
    lines.add(0, "\r2%");
    pass(80ms);
    lines.add(1, "second\n");
    pass(40ms);
    EXPECT_EQ(page.text, "\r1%first\n\r2%second\n");
}

TEST_F(Merging, ALineThatABufferCutWaitsHoweverLong) {
    for (const bool terminal : {false, true}) {
        page.terminal = terminal;
        lines.add(terminal ? 1 : 0, std::string(4092, '\n') + "half");
        pass(1h);
        EXPECT_TRUE(page.text.ends_with('\n'));
    }
}

TEST_F(Merging, OnlyOnATerminalDoesOnePromptInterruptAnother) {
    lines.add(0, "a? ");
    lines.add(1, "b? ");
    pass(1h);
    EXPECT_EQ(page.text, "a? ");
    page.terminal = true;
    pass(2s);
    EXPECT_EQ(page.text, "a? b? ");
}

TEST_F(Merging, AnUnfinishedLastLineComesLastAndGainsNothing) {
    lines.add(0, "end");
    lines.close(0);
    pass(1h);
    lines.add(1, "line\n");
    lines.finish();
    EXPECT_EQ(page.text, "line\nend");
}

TEST_F(Merging, ALastLineIsEndedWhereTheDestinationNeedsIt) {
    page.ends_lines = true;
    lines.add(0, "end");
    lines.close(0);
    lines.finish();
    EXPECT_EQ(page.text, "end\n");
}

TEST_F(Merging, LinesOfAnyLengthStayWholeWithinTheBound) {
    std::mt19937 random(1);
    std::array<size_t, 3> left_of_line{};
    size_t added = 0;
    size_t ended = 0;
    for (int turn = 0; turn < 2000; ++turn) {
        const size_t writer = random() % 3;
        if (!lines.accepts(writer))
            continue;
        size_t& left = left_of_line.at(writer);
        left = left > 0 ? left : 2 + random() % (random() % 8 == 0 ? 12 << 20 : 100);
        std::string piece(std::min<size_t>(left, 1 + random() % (64 << 10)), "abc"[writer]);
        if ((left -= piece.size()) == 0) {
            piece.back() = '\n';
            ++ended;
        }
        lines.add(writer, piece);
        added += piece.size();
        ASSERT_LE(added - page.text.size(), LineMerger::most_held + (64 << 10));
    }
    const std::vector<std::string> written = split(page.text, '\n');
    for (const std::string& line : written)
        ASSERT_EQ(line.find_first_not_of(line.substr(0, 1)), std::string::npos);
    lines.finish();
    EXPECT_EQ(page.text.size(), added);
    EXPECT_EQ(split(page.text, '\n').size(), ended + 1);
}

} // namespace
} // namespace corral
