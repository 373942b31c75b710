#include "launch/identity.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

namespace corral {

Account look_up_account(uid_t uid) {
    const passwd* entry = getpwuid(uid);
    if (!entry)
        fail(ErrorKind::NotFound, "no user has the uid {}", uid);
    Account account{uid,
                    entry->pw_gid,
                    std::vector<gid_t>(64),
                    entry->pw_name,
                    entry->pw_dir,
                    *entry->pw_shell ? entry->pw_shell : "/bin/sh"};
    int count = static_cast<int>(account.groups.size());
    while (getgrouplist(account.name.c_str(), account.gid, account.groups.data(), &count) < 0)
        account.groups.resize(static_cast<size_t>(count));
    account.groups.resize(static_cast<size_t>(count));
    return account;
}

void become(const Account& account) {
    if (geteuid() != 0 && geteuid() == account.uid)
        return;
    // Done as root, this also becomes the lowest value that the user can set later.
    const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    check(write(score.get(), "0", 1), "cannot reset the OOM score");
    check(setgroups(account.groups.size(), account.groups.data()), "cannot take the groups of {}",
          account.name);
    check(setresgid(account.gid, account.gid, account.gid), "cannot take group {}", account.gid);
    check(setresuid(account.uid, account.uid, account.uid), "cannot become {}", account.name);
}

} // namespace corral
