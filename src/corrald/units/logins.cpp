#include "corrald/units/logins.h"

#include "base/directory.h"
#include "corrald/units/units.h"

#include <fcntl.h>

namespace corral {

void Logins::confine(const NodeConfig& config, bool hardware_changed) {
    const CpuSet wanted = config.confine_logins ? config.reserved_cpus : CpuSet();
    if (!hardware_changed && confined_to_ == wanted)
        return;
    confined_to_ = wanted;
    // Settings of user.slice are undone only if they are corral's own.
    const Directory runtime = Directory::create(paths_.runtime, 0755);
    if (!config.confine_logins && !runtime.has("logins-confined"))
        return;
    if (config.confine_logins)
        runtime.open("logins-confined", O_WRONLY | O_CREAT);
    else
        runtime.remove("logins-confined");
    const bool enforced = !config.confine_logins || machine_.has_controller("cpuset");
    systemd_.change(
        units::logins(config, machine_.hardware()), [this, enforced](const Error* error) {
            if (error || !enforced)
                faults_.report(
                    "ConfineLogins",
                    error ? error->what()
                          : "ConfineLogins= cannot confine CPUs without the cpuset controller");
            else
                faults_.clear("ConfineLogins");
        });
}

} // namespace corral
