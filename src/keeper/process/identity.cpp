#include "keeper/process/identity.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

namespace corral {

Identity look_up_identity(uid_t uid) {
    const passwd* entry = getpwuid(uid);
    if (!entry)
        fail(ErrorKind::NotFound, "no user has the uid {}", uid);
    Identity identity{uid,
                      entry->pw_gid,
                      std::vector<gid_t>(64),
                      entry->pw_name,
                      entry->pw_dir,
                      *entry->pw_shell ? entry->pw_shell : "/bin/sh"};
    int count = static_cast<int>(identity.groups.size());
    while (getgrouplist(identity.name.c_str(), identity.gid, identity.groups.data(), &count) < 0)
        identity.groups.resize(static_cast<size_t>(count));
    identity.groups.resize(static_cast<size_t>(count));
    return identity;
}

void become(const Identity& identity, gid_t group) {
    if (geteuid() != 0 && geteuid() == identity.uid)
        return;
    // Done as root, this also becomes the lowest value that the user can set later.
    const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    check(write(score.get(), "0", 1), "cannot reset the OOM score");
    check(setgroups(identity.groups.size(), identity.groups.data()), "cannot take the groups of {}",
          identity.name);
    check(setresgid(group, group, group), "cannot take group {}", group);
    check(setresuid(identity.uid, identity.uid, identity.uid), "cannot become {}", identity.name);
}

} // namespace corral
