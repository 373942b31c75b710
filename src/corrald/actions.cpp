#include "corrald/actions.h"

#include "base/directory.h"
#include "base/host.h"
#include "base/text.h"

#include <unistd.h>

namespace corral::action {
namespace {

/// Directories hand out the ids that systemd keeps for its dynamic users, so only one that systemd
/// has really taken counts.
bool is_system_account(uid_t uid) {
    constexpr uid_t nobody = 65534;
    return uid < to_integer<uid_t>(fact_in("/etc/login.defs", "UID_MIN")).value_or(1000) ||
           uid == nobody || access(format("/run/systemd/dynamic-uid/{}", uid).c_str(), F_OK) == 0;
}

} // namespace

bus::Action run(uid_t uid, const Demand& demand, Node& node) {
    const Resources& asked = demand.resources;
    const Hardware& hardware = node.machine().hardware();
    const UserLimits* limits = node.users().limits_of(uid);
    // What it would be given, which may be more than it names: whole cores, or a default's memory.
    Grant size;
    try {
        size = Pool(hardware, node.config())
                   .smallest_grant({uid, limits ? *limits : node.config().limits, demand});
    } catch (const Error&) { // The intake says why, if polkit lets it come that far.
        size.charged_cpus = asked.cpu_count();
    }
    const auto cpus = static_cast<size_t>(std::max(size.charged_cpus, asked.cpu_count()));
    const std::optional<Bytes> memory = size.memory ? size.memory : size.memory_reserved;
    const std::optional<Usec> time = demand.time_limit;
    const std::string job =
        format("run a job of {}{}{} {} on this node", count_of(cpus, "CPU"),
               size.gpus.empty() ? "" : ", " + count_of(size.gpus.size(), "GPU"),
               memory ? format(", {}", *memory) : "",
               time ? "for " + format_duration(*time) : "without a time limit");
    const bool under_slurm = belongs_to_slurm() || submits_to_slurm();
    const bool is_system = is_system_account(uid);
    // JavaScript reads "Infinity" as a number.
    return {"org.corral.run",
            under_slurm ? "run jobs here except through Slurm" : job,
            {{"account", is_system ? "system" : "ordinary"},
             {"slurm", under_slurm ? "yes" : "no"},
             {"cpus", std::to_string(cpus)},
             {"gpus", std::to_string(size.gpus.size())},
             {"memory_bytes", memory ? std::to_string(memory->count()) : "Infinity"},
             {"seconds", time ? std::to_string((*time + 999'999us) / 1s) : "Infinity"}},
            nullptr,
            // What 50-corral.rules decides by the details.
            is_system || under_slurm ? nullptr : "org.corral.run-as-ordinary-user"};
}

} // namespace corral::action
