#include "scheduler/cpu_choice.h"

#include "base/error_code.h"
#include "base/text.h"

namespace corral {

CpuSet usable_threads(const Topology& topology, const Resources& asked, const CpuSet& set) {
    return asked.threads_per_core ? topology.first_threads(set, *asked.threads_per_core) : set;
}

std::optional<CpuChoice> choose_cpus(const Topology& topology, const Resources& asked, int count,
                                     const CpuSet& all, const CpuSet& free,
                                     const CpuSet& preferred) {
    const std::vector<CpuSet> whole =
        asked.threads_per_core ? topology.cores : std::vector<CpuSet>();
    const CpuSet untouched = free - widen(all - free, whole);
    CpuSet cpus = CpuBind::parse(asked.cpu_bind).listed(asked.task_count());
    if (cpus.empty()) {
        const CpuSet candidates = usable_threads(topology, asked, untouched);
        if (candidates.count() < count)
            return std::nullopt;
        const CpuSet near = candidates & preferred;
        cpus = near.count() >= count
                   ? pack_cpus(topology, near, count)
                   : near | pack_cpus(topology, candidates - near, count - near.count());
    }
    if (!cpus.within(untouched))
        return std::nullopt;
    return CpuChoice{cpus, widen(cpus, whole) & all};
}

void require_cpus(const Topology& topology, const Resources& asked, const CpuSet& all,
                  const std::string& owner) {
    const CpuSet listed = CpuBind::parse(asked.cpu_bind).listed(asked.task_count());
    if (!listed.within(all))
        fail_invalid("--cpu-bind names CPU {}, which is {}; {} offers {}", listed - all,
                     (listed - all).within(topology.cpus) ? "not available" : "offline or absent",
                     owner, all);
    const int available = usable_threads(topology, asked, all).count();
    if (available == 0 || (listed.empty() && (!asked.overcommit || asked.least_cpus) &&
                           asked.cpu_count() > available))
        fail(ErrorKind::LimitExceeded, ErrorCode::TooManyCpus,
             "this needs {} and {} has only {} (ask for fewer, or share CPUs with -O)",
             count_of(static_cast<size_t>(asked.cpu_count()), "CPU"), owner, available);
}

std::optional<Bytes> memory_asked(const Resources& asked, int cpus,
                                  std::optional<Bytes> everything) {
    if (asked.memory_per_cpu)
        return *asked.memory_per_cpu * cpus;
    return asked.memory == Bytes(0) ? everything : asked.memory;
}

} // namespace corral
