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

NodeFacts::NodeFacts(Value shown)
    : json(std::move(shown)), name(cut(json["node"].string(), '.').first),
      topology(from_value<Topology>(json["topology"])),
      cpus((topology.cpus - CpuSet::parse(json["reserved_cpus"].string())).count()),
      gpus(static_cast<int>(json["gpus"].array().size())) {
    for (const Value& job : json["holders"].array()) {
        has_jobs = true;
        held_cpus += CpuSet::parse(job["cpus"].string()).count();
        held_gpus += static_cast<int>(job["gpus"].array().size());
        held_memory =
            held_memory + from_value<std::optional<Bytes>>(job["memory_bytes"]).value_or(Bytes(0));
    }
    struct sysinfo system {};
    check(sysinfo(&system), "cannot ask for the load");
    load = static_cast<double>(system.loads[1]) / (1 << SI_LOAD_SHIFT);
    free_memory = Bytes(static_cast<int64_t>(system.freeram * system.mem_unit));
    booted = wall_now() - system.uptime * 1s;
}

std::string NodeFacts::state() const {
    if (json["state"].string() != "up")
        return json["state"].string();
    return held_cpus >= cpus ? "allocated" : has_jobs ? "mixed" : "idle";
}

std::vector<std::string> NodeFacts::partitions(const std::vector<std::string>& asked) const {
    auto listed = from_value<std::vector<std::string>>(json["partitions"]);
    if (listed.empty())
        return asked.empty() ? std::vector<std::string>{default_partition} : asked;
    std::erase_if(listed, [&](const std::string& each) {
        return !asked.empty() && std::ranges::count(asked, each) == 0;
    });
    return listed;
}

std::string NodeFacts::features() const {
    const auto listed = from_value<std::vector<std::string>>(json["features"]);
    return listed.empty() ? "(null)" : join(listed, ",");
}

std::string NodeFacts::gres(int count) {
    return count > 0 ? format("gpu:{}", count) : "(null)";
}

std::optional<Usec> NodeFacts::span(const char* key) const {
    return from_value<std::optional<Usec>>(json[key]);
}

int NodeFacts::sockets() const {
    return each_of(topology.packages.size(), 1);
}

int NodeFacts::cores_per_socket() const {
    return each_of(topology.cores.size(), topology.packages.size());
}

int NodeFacts::threads_per_core() const {
    return each_of(static_cast<size_t>(topology.cpus.count()), topology.cores.size());
}

int64_t whole_mebibytes(Bytes size) {
    return size.count() / mebibyte.count();
}

} // namespace corral::cli::slurm
