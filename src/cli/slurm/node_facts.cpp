#include "cli/slurm/node_facts.h"

#include "base/text.h"
#include "cli/slurm/figures.h"

#include <sys/sysinfo.h>

#include <algorithm>

namespace corral::cli::slurm {
namespace {

int each_of(size_t parts, size_t wholes) {
    return static_cast<int>(std::max<size_t>(parts / std::max<size_t>(wholes, 1), 1));
}

std::string node_resources(int cpus, Bytes memory, int gpus, int shards) {
    return format("cpu={}{}{}{}", cpus, memory > Bytes(0) ? ",mem=" + mebibytes(memory) : "",
                  gpus > 0 ? format(",gres/gpu={}", gpus) : "",
                  shards > 0 ? format(",gres/shard={}", shards) : "");
}

} // namespace

NodeFacts::NodeFacts(NodeReport shown)
    : report(std::move(shown)), name(cut(report.node, '.').first),
      cpus((report.topology.cpus - report.reserved_cpus).count()),
      gpus(static_cast<int>(report.gpus.size())), has_jobs(!report.holders.empty()) {
    for (const NodeReport::Holder& job : report.holders) {
        held_cpus += job.cpus.count();
        if (job.gpu_memory)
            held_shards += static_cast<int>(shards_in(*job.gpu_memory * std::ssize(job.gpus)));
        else
            held_gpus += static_cast<int>(job.gpus.size());
        held_memory = held_memory + job.memory.value_or(Bytes(0));
    }
    for (const Gpu& gpu : report.gpus)
        shards += static_cast<int>(gpu.shareable.value_or(Bytes(0)).count() / shard_size.count());
    struct sysinfo system {};
    check(sysinfo(&system), "cannot ask for the load");
    load = static_cast<double>(system.loads[1]) / (1 << SI_LOAD_SHIFT);
    free_memory = Bytes(static_cast<int64_t>(system.freeram * system.mem_unit));
    booted = wall_now() - system.uptime * 1s;
}

std::string NodeFacts::state() const {
    if (report.state != NodeState::Up)
        return name_of(report.state);
    return held_cpus >= cpus ? "allocated" : has_jobs ? "mixed" : "idle";
}

std::vector<std::string> NodeFacts::state_flags() const {
    std::vector<std::string> flags{held_cpus >= cpus ? "ALLOCATED" : has_jobs ? "MIXED" : "IDLE"};
    if (is_drained())
        flags.emplace_back("DRAIN");
    return flags;
}

std::optional<std::string> NodeFacts::drainer() const {
    return is_drained() ? std::optional(owner(report.drained_by.value_or(0)).name) : std::nullopt;
}

std::string NodeFacts::resources() const {
    return node_resources(cpus, report.topology.memory(), gpus, shards);
}

std::string NodeFacts::held_resources() const {
    return has_jobs ? node_resources(held_cpus, held_memory, held_gpus, held_shards) : "";
}

std::vector<PartitionReport> NodeFacts::partitions(const std::vector<std::string>& asked) const {
    std::vector<PartitionReport> listed = report.partition_limits;
    std::erase_if(listed, [&](const PartitionReport& each) {
        return asked.empty() ? each.hidden : std::ranges::count(asked, each.name) == 0;
    });
    for (const std::string& other :
         report.partitions.empty() ? asked : std::vector<std::string>()) {
        if (std::ranges::count(listed, other, &PartitionReport::name) > 0)
            continue;
        PartitionReport& named = listed.emplace_back(report.partition_limits.at(0));
        named.name = other;
        named.is_default = false;
    }
    return listed;
}

std::vector<std::string> NodeFacts::partition_names() const {
    std::vector<std::string> names;
    for (const PartitionReport& each : partitions())
        names.push_back(each.name);
    return names;
}

std::string NodeFacts::features() const {
    return report.features.empty() ? "(null)" : join(report.features, ",");
}

std::string NodeFacts::gres(int gpus, int shards) {
    return gpus == 0 ? "(null)"
                     : format("gpu:{}{}", gpus, shards > 0 ? format(",shard:{}", shards) : "");
}

std::string NodeFacts::gres_used() const {
    return format("gpu:{}{}", held_gpus, shards > 0 ? format(",shard:{}", held_shards) : "");
}

int NodeFacts::sockets() const {
    return each_of(report.topology.packages.size(), 1);
}

int NodeFacts::cores_per_socket() const {
    return each_of(report.topology.cores.size(), report.topology.packages.size());
}

int NodeFacts::threads_per_core() const {
    return each_of(static_cast<size_t>(report.topology.cpus.count()), report.topology.cores.size());
}

int64_t whole_mebibytes(Bytes size) {
    return size.count() / mebibyte.count();
}

} // namespace corral::cli::slurm
