#include "cli/slurm/yaml.h"

#include <gtest/gtest.h>

namespace corral::cli::slurm {
namespace {

TEST(Yaml, NestsByIndentAndKeepsWhatIsEmpty) {
    const Value job = parse_json(R"({"state": ["RUNNING"], "tres": [{"count": 2}], "flags": []})");
    EXPECT_EQ(as_yaml(job, ""), "\nstate:\n  - \"RUNNING\"\ntres:\n  -\n    count: 2\nflags: []");
}

TEST(Yaml, AUsersTextStaysText) {
    EXPECT_EQ(as_yaml(Value("no"), ""), R"( "no")");
    EXPECT_EQ(as_yaml(Value("a: b\n- #\x7f"), ""), R"( "a: b\n- #\u007f")");
    EXPECT_EQ(as_yaml(Value("é😀😀"), ""), R"( "\u00e9\U0001f600\U0001f600")");
    EXPECT_EQ(as_yaml(Value(R"(\ud83d)"), ""), R"( "\\ud83d")");
}

} // namespace
} // namespace corral::cli::slurm
