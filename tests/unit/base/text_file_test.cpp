#include "base/text_file.h"
#include "fixtures.h"

namespace corral {
namespace {

TEST(TextFile, DropsByteOrderMarksAndCarriageReturnsThatEndLines) {
    EXPECT_THAT(text_lines("\xEF\xBB\xBFé\r\n\n\xEF\xBB\xBF\t😀\x1b\r\r\nlast\r"),
                ElementsAre("é", "", "\t😀\x1b", "last"));
}

TEST(TextFile, HasOneErrorForAllThatIsNotUtf8Text) {
    using namespace std::string_view_literals;
    for (const std::string_view line : {"caf\xE9"sv, "\xFF\xFE"sv, "a\0b\0"sv, "a\rb"sv,
                                        "\xC0\xAF"sv, "\xED\xA0\x80"sv, "\xE2\x82"sv})
        EXPECT_THAT(error_of([&] { text_lines("fine\n" + std::string(line)); }),
                    testing::AllOf(HasSubstr("line 2 holds"), HasSubstr("save the file as UTF-8")));
}

TEST(TextFile, LeavesAScriptsBodyAndABinaryAlone) {
    EXPECT_NO_THROW(require_script_text("#!/bin/sh\necho caf\xE9\rx\n"));
    EXPECT_NO_THROW(require_runnable_head({"\177ELF\0\r\n\xFF", 8}));
    EXPECT_NO_THROW(require_runnable_head("#!/usr/bin/perl -w\r\n"));
    EXPECT_THAT(error_of([] { require_runnable_head("#!/bin/sh\r\n"); }), HasSubstr("Windows"));
}

} // namespace
} // namespace corral
