#include "corrald/units/logins.h"

#include "base/directory.h"
#include "corrald/units/units.h"

#include <fcntl.h>

namespace corral {

/// Settings of user.slice are undone only if they are corral's own. False if there is nothing to
/// do.
bool Logins::take_over(const char* marker, bool wanted) const {
    const Directory runtime = Directory::create(paths_.runtime, 0755);
    if (!wanted && !runtime.has(marker))
        return false;
    if (wanted)
        runtime.open(marker, O_WRONLY | O_CREAT);
    else
        runtime.remove(marker);
    return true;
}

/// The reserve that corral picks by itself is for daemons, and would be too small for people.
void Logins::hold_memory(const NodeConfig& config) {
    const Bytes most = config.confine_logins ? config.reserved_memory.value_or(Bytes(0)) : Bytes(0);
    const bool wanted = most > Bytes(0);
    if (std::exchange(held_to_, most) == most || !take_over("logins-memory-held", wanted))
        return;
    const bool enforced = !wanted || machine_.has_controller("memory");
    systemd_.change(units::memory_of_logins(wanted ? std::optional(most) : std::nullopt),
                    [this, enforced](const Error* error) {
                        if (error || !enforced)
                            faults_.report("the memory of logins",
                                           error ? error->what()
                                                 : "ConfineLogins= cannot hold logins to "
                                                   "ReservedMemory= without the memory controller");
                        else
                            faults_.clear("the memory of logins");
                    });
}

void Logins::confine(const NodeConfig& config, bool hardware_changed) {
    hold_memory(config);
    const CpuSet wanted = config.confine_logins ? config.reserved_cpus : CpuSet();
    if (!hardware_changed && confined_to_ == wanted)
        return;
    confined_to_ = wanted;
    if (!take_over("logins-confined", config.confine_logins))
        return;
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
