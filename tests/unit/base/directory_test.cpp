#include "base/directory.h"
#include "base/format.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

namespace corral {
namespace {

TEST(Directories, OfAProcessThatHasJustGoneAreEmpty) {
    const pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    const Directory threads(format("/proc/{}/task", pid));
    // Through the descriptor, the path outlasts the process.
    const std::string path = format("/proc/self/fd/{}", threads.fd());
    EXPECT_EQ(names_in(path), std::vector{std::to_string(pid)});
    ASSERT_EQ(waitpid(pid, nullptr, 0), pid);
    EXPECT_TRUE(threads.list().empty());
    EXPECT_TRUE(names_in(path).empty());
}

} // namespace
} // namespace corral
