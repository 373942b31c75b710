#include "base/text.h"
#include "cli/flags.h"
#include "fixtures.h"

namespace corral::cli {
namespace {

/// What the setters got, in order, and then the other arguments.
std::string flags_read_from(const std::string& line, bool until_command = false) {
    std::vector<std::string> said;
    const auto note = [&](const std::string& name) {
        return [&said, name](const std::string& value) { said.push_back(name + "=" + value); };
    };
    Flags flags("corral try [OPTIONS]", "");
    flags.option("-S,--since,--starttime", "WHEN", "", note("since"));
    flags.flag("-l,--label", "", note("label"));
    flags.flag("-I,--immediate", "", note("immediate"));
    const auto rest =
        until_command ? flags.parse_until_command(words(line)) : flags.parse(words(line));
    said.insert(said.end(), rest.begin(), rest.end());
    return join(said, " ");
}

TEST(CorralsFlags, TakeEachSpellingOfAValue) {
    for (const auto& [line, meant] : std::map<std::string, std::string>{
             {"-S a -Sb --since c --starttime=d", "since=a since=b since=c since=d"},
             {"--since= x", "since= x"},
             {"-S -l", "since=-l"},
             {"-IlS a", "immediate=true label=true since=a"},
             {"-I5 -lI=6 --immediate=7 -I 8", "immediate=5 label=true immediate=6 immediate=7 "
                                              "immediate=true 8"},
             {"a -l - -- -I --", "label=true a - -I --"}})
        EXPECT_EQ(flags_read_from(line), meant) << line;
}

TEST(CorralsFlags, EndWhereACommandBegins) {
    EXPECT_EQ(flags_read_from("-l echo -I --help -- x", true), "label=true echo -I --help -- x");
}

TEST(CorralsFlags, ThatAreWrongPointToTheHelp) {
    for (const auto& [line, cause] :
         std::map<std::string, std::string>{{"--lab", "unrecognized option '--lab'"},
                                            {"-lx", "invalid option -- 'x'"},
                                            {"-S", "requires an argument"}}) {
        const std::string typed = line;
        EXPECT_THAT(error_of([&] { flags_read_from(typed); }),
                    testing::AllOf(HasSubstr(cause), HasSubstr("corral try --help")));
    }
}

} // namespace
} // namespace corral::cli
