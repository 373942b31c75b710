// The SPANK plugin. In plugstack.conf: optional .../spank-corral.so [timeout=SECONDS]
//
// srun, sbatch and slurmd load every plugin too. So this one needs only libc, and loads its
// callbacks, with their libraries, in slurmstepd alone.
#include "plugin/spank_api.h"
#include "spool/slurm_note_files.h"

#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

// corral doctor loads this file too, without Slurm, and a hardened build binds each name at once.
#pragma weak spank_get_item
#pragma weak spank_remote

namespace {

void* callbacks = nullptr;

bool load_callbacks() {
    callbacks = dlopen(CORRAL_SPANK_CALLBACKS, RTLD_LAZY | RTLD_LOCAL);
    return callbacks != nullptr;
}

/// As the callbacks would, had they been there.
void report_unguarded_step(spank_t spank) {
    uint32_t job = 0;
    spank_get_item(spank, S_JOB_ID, &job);
    corral::slurm::note_unguarded_step(job);
    char entry[1024];
    std::snprintf(entry, sizeof entry,
                  "MESSAGE_ID=5b7e2c94d8a14f63b0e9a6c3f1d7284e\nPRIORITY=3\n"
                  "SYSLOG_IDENTIFIER=slurmstepd\nCORRAL_SLURM_JOB_ID=%u\n"
                  "MESSAGE=a step of slurm:%u goes on without corral: %.700s\n",
                  job, job, dlerror());
    const sockaddr_un journal{AF_UNIX, "/run/systemd/journal/socket"};
    const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return;
    sendto(sender, entry, std::strlen(entry), 0, reinterpret_cast<const sockaddr*>(&journal),
           sizeof journal);
    close(sender);
}

int pass_on(const char* name, spank_t spank, int count, char** options) {
    void* const callback = callbacks ? dlsym(callbacks, name) : nullptr;
    return callback ? reinterpret_cast<spank_f*>(callback)(spank, count, options) : ESPANK_SUCCESS;
}

} // namespace

// What SPANK_PLUGIN() would define, but with the linkage that C++ needs spelled out.
extern "C" const char plugin_name[] = "corral";
extern "C" const char plugin_type[] = "spank";
extern "C" const unsigned int plugin_version = SLURM_VERSION_NUMBER;
/// For corral doctor.
extern "C" const char corral_callbacks_path[] = CORRAL_SPANK_CALLBACKS;

extern "C" int slurm_spank_init_post_opt(spank_t spank, int count, char** options) {
    if (spank_remote(spank) != 1)
        return ESPANK_SUCCESS;
    if (!load_callbacks())
        report_unguarded_step(spank);
    return pass_on("corral_step_begins", spank, count, options);
}

extern "C" int slurm_spank_task_post_fork(spank_t spank, int count, char** options) {
    return pass_on("corral_task_forked", spank, count, options);
}

extern "C" int slurm_spank_task_exit(spank_t spank, int count, char** options) {
    return pass_on("corral_task_exited", spank, count, options);
}

extern "C" int slurm_spank_exit(spank_t spank, int count, char** options) {
    return pass_on("corral_step_ends", spank, count, options);
}

extern "C" int slurm_spank_job_epilog(spank_t spank, int count, char** options) {
    load_callbacks();
    return pass_on("corral_job_ends", spank, count, options);
}

/// slurmd unloads a plugin that lacks this, and then nothing shows that it knows of the epilog.
extern "C" int slurm_spank_slurmd_exit(spank_t, int, char**) {
    return ESPANK_SUCCESS;
}
