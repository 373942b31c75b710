#include "base/bytes.h"
#include "base/cpu_set.h"
#include "base/duration.h"
#include "base/text.h"
#include "fixtures.h"

#include <random>

namespace corral {

TEST(Printable, EscapesControlsAndStrayBytesAndKeepsText) {
    EXPECT_EQ(printable("a\nb\x1b[31m\xff\xc2\x9b"), "a\\nb\\x1b[31m\\xff\\xc2\\x9b");
    EXPECT_EQ(printable("größe 日本 🙂"), "größe 日本 🙂");
    EXPECT_EQ(printable("\xc0\x80\xed\xa0\x80"), "\\xc0\\x80\\xed\\xa0\\x80");
}

TEST(Printable, IsStableForAnyBytes) {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        std::string bytes(random() % 12, 0);
        for (char& byte : bytes)
            byte = static_cast<char>(random());
        EXPECT_EQ(printable(printable(bytes)), printable(bytes));
    }
}

TEST(Text, EllipsizesBetweenCharacters) {
    EXPECT_EQ(ellipsize("ääää", 3), "ää…");
    EXPECT_EQ(ellipsize("äää", 3), "äää");
}

TEST(Text, QuotesForTheShell) {
    EXPECT_EQ(shell_join({"echo", "it's", "", "$HOME"}), R"(echo 'it'\''s' '' '$HOME')");
}

TEST(Bytes, ReadsWhatPeopleType) {
    EXPECT_EQ(Bytes::parse("100", mebibyte), mebibyte * 100);
    EXPECT_EQ(Bytes::parse("1.5g", mebibyte), mebibyte * 1536);
    EXPECT_EQ(Bytes::parse(" 4 GiB ", mebibyte), gibibyte * 4);
    EXPECT_EQ(Bytes::parse("16GB", mebibyte), gibibyte * 16);
    for (const char* bad : {"", "G", "-1", "1X", "1,5G", "nan", "inf", "99999999T"})
        EXPECT_THROW(Bytes::parse(bad, mebibyte), Error) << bad;
    EXPECT_EQ((mebibyte * 1536).text(), "1.5 GiB");
    EXPECT_EQ((mebibyte * 100).text(), "100 MiB");
}

TEST(Time, ReadsAndWritesSpans) {
    EXPECT_EQ(parse_time_span("90"), 90s);
    EXPECT_EQ(parse_time_span("1h 30min"), 90min);
    EXPECT_EQ(parse_time_span("1h30m"), 90min);
    EXPECT_EQ(parse_time_span("0.25s"), 250ms);
    EXPECT_EQ(parse_time_span("2 Days 1H"), 49h);
    EXPECT_EQ(parse_time_span("1:30"), 90s);
    EXPECT_EQ(parse_time_span("2-01:00:05"), 49h + 5s);
    for (const char* bad :
         {"", "h", "6M", "1:2:3:4", "1h:30", "-1s", "1h 30", "5 parsecs", "1000y"})
        EXPECT_THROW(parse_time_span(bad), Error) << bad;
    EXPECT_EQ(format_duration(200s), "3min 20s");
    EXPECT_EQ(format_duration(1250ms), "1.25s");
    EXPECT_EQ(format_duration(48h), "2d");
}

TEST(CpuSet, RoundTripsThroughListAndMask) {
    const CpuSet set = CpuSet::parse("0-2, 8 64-65");
    EXPECT_EQ(set.text(), "0-2,8,64-65");
    EXPECT_EQ(set.mask(), "0x30000000000000107");
    EXPECT_EQ(CpuSet::parse_mask(set.mask()), set);
    EXPECT_EQ(set - CpuSet({64, 65}), CpuSet({0, 1, 2, 8}));
    for (const char* bad : {"3-1", "a", "-1", "1-", "99999"})
        EXPECT_THROW(CpuSet::parse(bad), Error) << bad;
}

} // namespace corral
