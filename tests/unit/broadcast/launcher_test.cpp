#include "fixtures.h"
#include "helper/broadcast/launcher.h"

namespace corral::broadcast {
namespace {

TEST(Launcher, PutsTheHostWhereItIsAskedFor) {
    const auto command = [](const char* rsh) {
        return launch_command(make_launcher(rsh, "corral", ""), "n1");
    };
    EXPECT_THAT(command("rsh -l 'a b'"),
                ElementsAre("rsh", "-l", "a b", "n1", "corral", "bcast", "--as-relay"));
    EXPECT_THAT(command("ssh %h-ib"), ElementsAre("ssh", "n1-ib", "corral", "bcast", "--as-relay"));
    EXPECT_THAT(command("/opt/bin/srun"), testing::Contains("--nodelist=n1"));
    EXPECT_THAT(error_of([&] { command("ssh 'x"); }), HasSubstr("closing quote"));
    EXPECT_THAT(error_of([] { make_launcher("ssh", "corral;x", ""); }), HasSubstr("plain path"));
}

} // namespace
} // namespace corral::broadcast
