#include "cli/slurm/node_facts.h"

#include "base/text.h"
#include "job/slurm_words.h"

#include <sys/sysinfo.h>

#include <algorithm>

namespace corral::cli::slurm {
namespace {

int each_of(size_t parts, size_t wholes) {
    return static_cast<int>(std::max<size_t>(parts / std::max<size_t>(wholes, 1), 1));
}

} // namespace

NodeFacts::NodeFacts(NodeReport shown)
    : report(std::move(shown)), name(cut(report.node, '.').first),
      cpus((report.topology.cpus - report.reserved_cpus).count()),
      gpus(static_cast<int>(report.gpus.size())), has_jobs(!report.holders.empty()) {
    for (const NodeReport::Holder& job : report.holders) {
        held_cpus += job.cpus.count();
        held_gpus += static_cast<int>(job.gpus.size());
        held_memory = held_memory + job.memory.value_or(Bytes(0));
    }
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

std::vector<std::string> NodeFacts::partitions(const std::vector<std::string>& asked) const {
    std::vector<std::string> listed = report.partitions;
    if (listed.empty())
        return asked.empty() ? std::vector<std::string>{default_partition} : asked;
    std::erase_if(listed, [&](const std::string& each) {
        return !asked.empty() && std::ranges::count(asked, each) == 0;
    });
    return listed;
}

std::string NodeFacts::features() const {
    return report.features.empty() ? "(null)" : join(report.features, ",");
}

std::string NodeFacts::gres(int count) {
    return count > 0 ? format("gpu:{}", count) : "(null)";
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
