#include "base/host.h"

#include "base/directory.h"
#include "base/paths.h"

#include <sys/stat.h>
#include <sys/utsname.h>

namespace corral {

std::string host_name() {
    utsname system{};
    uname(&system);
    return system.nodename;
}

std::string boot_id() {
    // A thread may outlast main().
    static const auto& id = *new std::string(text_in("/proc/sys/kernel/random/boot_id"));
    return id;
}

bool runs_slurmd() {
    // systemd keeps this link for as long as the unit runs.
    struct stat link {};
    return lstat("/run/systemd/units/invocation:slurmd.service", &link) == 0;
}

bool belongs_to_slurm() {
    struct stat unit {};
    return runs_slurmd() ||
           stat("/etc/systemd/system/multi-user.target.wants/slurmd.service", &unit) == 0;
}

std::string slurms_variable(const char* name) {
    return environment_or("SLURM_CLUSTER_NAME", "") == "corral" ? "" : environment_or(name, "");
}

} // namespace corral
