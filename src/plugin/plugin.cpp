// The SPANK plugin. In plugstack.conf: optional .../spank-corral.so [timeout=SECONDS]
//
// srun, sbatch and slurmd load every plugin too. So this one needs only libc, and loads its
// callbacks, with their libraries, in slurmstepd alone.
#include "plugin/spank_api.h"

#include <dlfcn.h>

namespace {

void* callbacks = nullptr;

void load_callbacks() {
    callbacks = dlopen(CORRAL_SPANK_CALLBACKS, RTLD_LAZY | RTLD_LOCAL);
    if (!callbacks)
        slurm_info("corral: Slurm goes on without corral: %s", dlerror());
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

extern "C" int slurm_spank_init_post_opt(spank_t spank, int count, char** options) {
    if (spank_remote(spank) != 1)
        return ESPANK_SUCCESS;
    load_callbacks();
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
