// acct_gather_energy/corral. In slurmd it gives the node's total, and in slurmstepd the step's
// share.
//
// slurmctld loads it too, and each of them dies if it cannot. So it needs only libc, and reads
// nothing until it is asked.
#include "energy/node_line.h"
#include "plugin/step_energy.h"

#include <dlfcn.h>
#include <slurm/slurm.h>

#include <cinttypes>
#include <cstdio>
#include <ctime>

namespace {

// Slurm gives a plugin no context, and calls it under a lock.
bool in_step = false;
/// The first reading, from which Slurm's own plugins count.
struct {
    bool taken = false;
    uint64_t joules = 0;
    uint64_t usec = 0;
} first;

uint64_t monotonic_usec() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<uint64_t>(now.tv_sec) * 1'000'000 +
           static_cast<uint64_t>(now.tv_nsec) / 1000;
}

bool read_node(uint64_t& joules, uint32_t& watts) {
    FILE* const file = std::fopen(corral::energy::node_line_path, "re");
    if (!file)
        return false;
    uint64_t until = 0;
    const int read = std::fscanf(file, "%" SCNu64 " %" SCNu32 " %" SCNu64, &joules, &watts, &until);
    std::fclose(file);
    return read == 3 && monotonic_usec() <= until;
}

bool read_step(uint64_t& joules, uint32_t& watts) {
    void* const callbacks = dlopen(CORRAL_SPANK_CALLBACKS, RTLD_LAZY | RTLD_NOLOAD);
    if (!callbacks)
        return false;
    const auto ask =
        reinterpret_cast<decltype(&corral_step_energy)>(dlsym(callbacks, "corral_step_energy"));
    double exact_joules = 0;
    double exact_watts = 0;
    const bool known = ask && ask(&exact_joules, &exact_watts);
    dlclose(callbacks);
    // Rounded without libm. Neither is negative.
    joules = (static_cast<uint64_t>(exact_joules * 2) + 1) / 2;
    watts = (static_cast<uint32_t>(exact_watts * 2) + 1) / 2;
    return known;
}

void read_energy(acct_gather_energy_t& energy) {
    uint64_t joules = 0;
    uint32_t watts = 0;
    energy.poll_time = std::time(nullptr);
    if (!(in_step ? read_step(joules, watts) : read_node(joules, watts))) {
        energy.consumed_energy = NO_VAL64;
        // For a step Slurm would book this mark as a power.
        energy.current_watts = in_step ? 0 : NO_VAL;
        return;
    }
    const uint64_t now = monotonic_usec();
    if (!first.taken || joules < first.joules)
        first = {true, in_step ? 0 : joules, now};
    energy.base_consumed_energy = first.joules;
    energy.previous_consumed_energy = joules;
    energy.consumed_energy = joules - first.joules;
    energy.current_watts = watts;
    const uint64_t milliseconds = (now - first.usec) / 1000;
    // Over a short time, the steps in which the total grows would outweigh its mean.
    energy.ave_watts = milliseconds < 60'000
                           ? watts
                           : static_cast<uint32_t>(energy.consumed_energy * 1000 / milliseconds);
}

} // namespace

extern "C" const char plugin_name[] = "corral's energy";
extern "C" const char plugin_type[] = "acct_gather_energy/corral";
extern "C" const uint32_t plugin_version = SLURM_VERSION_NUMBER;

extern "C" int init() {
    return SLURM_SUCCESS;
}

extern "C" int fini() {
    return SLURM_SUCCESS;
}

extern "C" int acct_gather_energy_p_update_node_energy() {
    return SLURM_SUCCESS;
}

extern "C" int acct_gather_energy_p_get_data(acct_energy_type type, void* data) {
    switch (type) {
    case ENERGY_DATA_JOULES_TASK:
    case ENERGY_DATA_STRUCT:
    case ENERGY_DATA_NODE_ENERGY:
    case ENERGY_DATA_NODE_ENERGY_UP:
        read_energy(*static_cast<acct_gather_energy_t*>(data));
        return SLURM_SUCCESS;
    case ENERGY_DATA_LAST_POLL:
        *static_cast<time_t*>(data) = std::time(nullptr);
        return SLURM_SUCCESS;
    case ENERGY_DATA_SENSOR_CNT:
        *static_cast<uint16_t*>(data) = 1;
        return SLURM_SUCCESS;
    default:
        return SLURM_ERROR;
    }
}

extern "C" int acct_gather_energy_p_set_data(acct_energy_type type, void*) {
    in_step = in_step || type == ENERGY_DATA_STEP_PTR;
    return SLURM_SUCCESS;
}

// It has no settings in acct_gather.conf.
extern "C" void acct_gather_energy_p_conf_options(void*, int*) {}
extern "C" void acct_gather_energy_p_conf_set(int, void*) {}
extern "C" void acct_gather_energy_p_conf_values(void*) {}
