#include "helper/mpi/mpich_segments.h"

#include "base/directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace corral::pmi {

void remove_abandoned_mpich_segments(std::time_t since) {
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
            status.st_size > 0 && status.st_ctime >= since &&
            fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0)
            unlinkat(folder->fd(), name.c_str(), 0);
    }
}

} // namespace corral::pmi
