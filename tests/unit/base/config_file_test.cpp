#include "base/config_file.h"
#include "base/text.h"
#include "fixtures.h"

namespace corral {
namespace {

int read_count(std::string_view content, std::string_view drop_in = "") {
    const TemporaryTree tree;
    tree.write("corral.conf", content);
    tree.write("corral.conf.d/10-site.conf", drop_in);
    tree.write("corral.conf.d/20-old.conf.dpkg-old", "nonsense");
    int count = 0;
    read_config(tree.path(), "Node",
                {{"Count", [&](const std::string& text) { count = parse_count(text, 1, 9); }}});
    return count;
}

} // namespace

TEST(ConfigFile, UntidyFilesReadAsCleanOnes) {
    for (const char* content :
         {"[Node]\nCount=3\n", "\xEF\xBB\xBF[Node]\r\nCount=3\r\n",
          "# note\n\n  [ Node ]  \n\t Count = 3 \t", "[Energy]\nOther=1\n[Node]\n; x\nCount=3"})
        EXPECT_EQ(read_count(content), 3) << printable(content);
}

TEST(ConfigFile, ADropInWins) {
    EXPECT_EQ(read_count("[Node]\nCount=3", "[Node]\nCount=4"), 4);
}

TEST(ConfigFile, AMistakeIsNamedWithItsFileAndLine) {
    const std::pair<const char*, const char*> cases[] = {
        {"[Node]\n\nCont=3", "corral.conf:3: [Node] has no setting Cont="},
        {"[Node]\nCount=12", "corral.conf:2: Count=: \"12\" is not a whole number from 1 to 9"},
        {"[Node]\n# caf\xE9", "corral.conf: line 2 holds bytes that are not UTF-8"},
        {"Count=3", "corral.conf:1: Count= comes before any section"},
        {"[node]\n", "corral.conf:1: there is no section [node]"},
        {"[Node]\nCount 3", "corral.conf:2: \"Count 3\" is neither"},
    };
    for (const auto& each : cases)
        EXPECT_THAT(error_of([&] { read_count(each.first); }), HasSubstr(each.second));
}

} // namespace corral
