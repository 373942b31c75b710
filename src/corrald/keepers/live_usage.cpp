#include "corrald/keepers/live_usage.h"

namespace corral {
namespace {

bool is_slurms_job(const Status& status) {
    return status.is_slurms() && !status.id().is_step();
}

std::optional<MemoryUse> add_running_steps(Record& job, const std::vector<std::string>& cgroups) {
    std::optional<MemoryUse> all;
    for (const std::string& path : cgroups) {
        const auto cgroup = Cgroup::open(path);
        if (!cgroup)
            continue;
        Record step;
        step.usage = read_usage(*cgroup);
        job.add_step(step);
        if (const auto memory = read_memory(*cgroup))
            all = all ? MemoryUse{all->anonymous + memory->anonymous, all->other + memory->other}
                      : memory;
    }
    return all;
}

} // namespace

std::optional<Cgroup> counted_cgroup(const Status& status, const std::string& root) {
    if (!status.progress.start || is_slurms_job(status))
        return std::nullopt;
    if (!status.progress.cgroup.empty())
        return Cgroup::open(status.progress.cgroup);
    return Cgroup::open(status.id().cgroup(root) + (status.id().is_step() ? "/tasks" : ""));
}

std::optional<MemoryUse> add_live_usage(Record& record, const Status& status,
                                        const std::string& root) {
    if (is_slurms_job(status))
        return add_running_steps(record, status.progress.parts);
    const auto cgroup = counted_cgroup(status, root);
    if (!cgroup)
        return std::nullopt;
    record.usage = read_usage(*cgroup);
    return read_memory(*cgroup);
}

} // namespace corral
