#include "base/directory.h"
#include "corrald/users/caller.h"
#include "fixtures.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace corral {
namespace {

TEST(Caller, ItsLimitsAreReadAsTheKernelHasThem) {
    std::vector<int64_t> own;
    for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
        rlimit limit{};
        getrlimit(resource, &limit);
        own.push_back(static_cast<int64_t>(limit.rlim_cur));
        own.push_back(static_cast<int64_t>(limit.rlim_max));
    }
    EXPECT_EQ(parse_limits(read_file("/proc/self/limits").value()), own);
}

TEST(Caller, ItMayAskForLessThanItHasButNotForMore) {
    EXPECT_THAT(bound_limits({-1, -1, 5, 7, 9, -1}, {10, 20, 10, -1, 1, -1, 3, 4}),
                testing::ElementsAre(20, 20, 5, 7, 9, -1, 3, 4));
}

TEST(Caller, OneThatHasGoneOrIsAnotherUsersIsRefused) {
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    ASSERT_EQ(waitpid(child, nullptr, 0), child);
    Context context;
    EXPECT_THROW(inherit_from_caller(context, getuid(), child), Error);
    EXPECT_THROW(inherit_from_caller(context, getuid() + 1, getpid()), Error);
    EXPECT_TRUE(inherit_from_caller(context, getuid(), getpid()));
    EXPECT_EQ(context.caller.value().group, getgid());
}

} // namespace
} // namespace corral
