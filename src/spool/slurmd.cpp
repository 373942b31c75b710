#include "spool/slurmd.h"

#include "base/directory.h"
#include "base/fields.h"
#include "cgroup/cgroup.h"
#include "spool/slurm_notes.h"

namespace corral {

std::optional<SlurmdFacts> SlurmdFacts::load(const Paths& paths) {
    const auto stored = read_file(SlurmNotes(paths).path_of("slurmd"));
    return stored ? std::optional(from_value<SlurmdFacts>(parse_json(*stored))) : std::nullopt;
}

void SlurmdFacts::store(const Paths& paths) const {
    SlurmNotes(paths).write("slurmd", to_json(to_value(*this)));
}

std::optional<bool> slurmd_has_loaded(const std::string& plugin) {
    const auto service = Cgroup::open(cgroup_mount() + "/system.slice/slurmd.service");
    // One of them may be a child that is about to become a slurmstepd.
    std::optional<bool> loaded;
    for (const pid_t pid : service ? service->processes() : std::vector<pid_t>()) {
        if (text_in(format("/proc/{}/comm", pid)) != "slurmd")
            continue;
        const std::string maps = text_in(format("/proc/{}/maps", pid));
        if (maps.find("/" + plugin) != std::string::npos)
            return true;
        if (!maps.empty())
            loaded = false;
    }
    return loaded;
}

} // namespace corral
