#include "cli/child_program.h"

#include "base/error.h"
#include "base/text.h"

#include <spawn.h>
#include <unistd.h>

#include <csignal>

namespace corral::cli {

pid_t spawn_apart(const std::vector<std::string>& words, const std::array<int, 3>& streams) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (size_t stream = 0; stream < streams.size(); ++stream)
        posix_spawn_file_actions_adddup2(&files, streams.at(stream), static_cast<int>(stream));
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    pid_t pid = 0;
    const int failure =
        posix_spawn(&pid, words.at(0).c_str(), &files, &attributes, to_argv(words).data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0)
        fail_with_errno(failure, "cannot run " + words[0]);
    return pid;
}

} // namespace corral::cli
