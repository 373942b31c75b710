#include "actions.h"

#include "base/directory.h"
#include "base/host.h"
#include "base/text.h"

namespace corral::action {
namespace {

uid_t first_ordinary_uid() {
    for (const std::string& line : split(read_file("/etc/login.defs").value_or(""), '\n'))
        if (line.starts_with("UID_MIN"))
            return to_integer<uid_t>(trim(line.substr(7))).value_or(1000);
    return 1000;
}

} // namespace

bus::Action run(uid_t uid, const Demand& demand, Node& node) {
    const Resources& asked = demand.resources;
    const Hardware& hardware = node.machine().hardware();
    const UserLimits* limits = node.users().limits_of(uid);
    // What it would be given, which may be more than it names: whole cores, or a default's memory.
    Grant size;
    try {
        size = Pool(hardware, node.config().reserved_cpus)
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
    // From systemd's dynamic users up to "nobody".
    const bool reserved = uid >= 61184 && uid <= 65535;
    const bool under_slurm = runs_slurmd();
    // JavaScript reads "Infinity" as a number.
    return {"org.corral.run",
            under_slurm ? "run jobs here except through Slurm" : job,
            {{"account", uid < first_ordinary_uid() || reserved ? "system" : "ordinary"},
             {"slurm", under_slurm ? "yes" : "no"},
             {"cpus", std::to_string(cpus)},
             {"gpus", std::to_string(size.gpus.size())},
             {"memory_bytes", memory ? std::to_string(memory->count()) : "Infinity"},
             {"seconds", time ? std::to_string((*time + 999'999us) / 1s) : "Infinity"}}};
}

} // namespace corral::action
