#include "keeper/process/identity.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <unistd.h>

#include <tuple>

namespace corral {

void become(const Identity& identity, gid_t group, int oom_score) {
    if (geteuid() != 0 && geteuid() == identity.uid)
        return;
    // Done as root, this also becomes the lowest value that the user can set later.
    const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    check(write(score.get(), "0", 1), "cannot reset the OOM score");
    // A container may not allow a lower one.
    if (const std::string lower = std::to_string(oom_score); oom_score < 0)
        std::ignore = write(score.get(), lower.data(), lower.size());
    check(setgroups(identity.groups.size(), identity.groups.data()), "cannot take the groups of {}",
          identity.name);
    check(setresgid(group, group, group), "cannot take group {}", group);
    check(setresuid(identity.uid, identity.uid, identity.uid), "cannot become {}", identity.name);
}

} // namespace corral
