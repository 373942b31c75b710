#include "helper/mpi/leftovers.h"

#include "base/format.h"
#include "cgroup/cgroup.h"

#include <fcntl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

namespace corral::pmi {

void Leftovers::note(const Word& word) {
    const std::lock_guard lock(mutex_);
    if (word.verb == Word::Verb::Finalized)
        unfinished_ranks_.erase(word.rank);
    if (word.verb != Word::Verb::Joined)
        return;
    static const std::string helper = cgroup_mount() + fact_in("/proc/self/cgroup", "0::");
    if (const auto task = Cgroup::open(format("{}/../tasks/{}", helper, word.rank)))
        unfinished_ranks_[word.rank] = task->processes();
}

void Leftovers::remove() {
    remove_mpich_files();
    remove_system_v_segments();
}

/// MPICH holds each open until it has unlinked it. So this removes those of this user, made since
/// the start, that no process has open or mapped.
void Leftovers::remove_mpich_files() const {
    const auto folder = Directory::open_if_exists("/dev/shm");
    if (!folder)
        return;
    for (const std::string& name : folder->list()) {
        if (!name.starts_with("mpich_shar_tmp"))
            continue;
        const Fd file(
            openat(folder->fd(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        // A write lease is given only to a file's sole holder. An empty file may be just opening.
        struct stat status {};
        if (file && fstat(file.get(), &status) == 0 && status.st_uid == geteuid() &&
            status.st_size > 0 && status.st_ctime >= start_ &&
            fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0)
            unlinkat(folder->fd(), name.c_str(), 0);
    }
}

/// UCX makes one, attaches it, and only then marks it to go with its last user. It has no key, so
/// no later program can find it. One with a key may be meant for such a program, and stays.
void Leftovers::remove_system_v_segments() {
    const std::lock_guard lock(mutex_);
    std::set<pid_t> makers;
    for (const auto& [rank, processes] : unfinished_ranks_)
        makers.insert(processes.begin(), processes.end());
    shm_info totals{};
    const int last =
        makers.empty() ? -1 : shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&totals));
    for (int index = 0; index <= last; ++index) {
        shmid_ds segment{};
        const int id = shmctl(index, SHM_STAT, &segment);
        if (id >= 0 && segment.shm_perm.__key == IPC_PRIVATE && segment.shm_nattch == 0 &&
            segment.shm_perm.cuid == geteuid() && segment.shm_ctime >= start_ &&
            makers.contains(segment.shm_cpid))
            shmctl(id, IPC_RMID, nullptr);
    }
}

} // namespace corral::pmi
