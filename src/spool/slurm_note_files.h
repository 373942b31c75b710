// How a note on Slurm's steps is written. It needs only libc, as spank-corral.so does.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <initializer_list>

namespace corral::slurm {

/// Adds a byte to RUNTIME/slurm/NAME, which anyone may read. With O_EXCL, only if it is the first.
inline void add_to_note(const char* runtime, const char* name, int flags = 0) {
    char path[512];
    // The modes are set apart, since each of the writers has its own umask.
    for (const char* folder : {"", "/slurm"}) {
        std::snprintf(path, sizeof path, "%s%s", runtime, folder);
        if (mkdir(path, 0755) == 0)
            chmod(path, 0755);
    }
    std::snprintf(path, sizeof path, "%s/slurm/%s", runtime, name);
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | flags, 0600);
    if (file < 0)
        return;
    if (write(file, "\n", 1) == 1)
        fchmod(file, 0644);
    close(file);
}

inline constexpr const char* unguarded_steps_note = "unguarded-steps";
/// Followed by a job's id: that job's figures lack a step. Its keeper or its epilog removes it.
inline constexpr const char* missed_job_note = "missed-";

inline void note_unguarded_step(unsigned job) {
    char name[32];
    std::snprintf(name, sizeof name, "%s%u", missed_job_note, job);
    add_to_note("/run/corral", name, O_EXCL);
    add_to_note("/run/corral", unguarded_steps_note);
}

} // namespace corral::slurm
