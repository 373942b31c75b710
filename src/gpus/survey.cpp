#include "gpus/survey.h"

#include "base/directory.h"
#include "base/format.h"
#include "base/text.h"

namespace corral {

Bytes round_gpu_memory_up(Bytes size) {
    constexpr int64_t grain = 64 << 20;
    return Bytes((size.count() + grain - 1) / grain * grain);
}

bool is_in_job(const std::string& root, pid_t pid) {
    const std::string cgroup = fact_in(format("{}/proc/{}/cgroup", root, pid), "0::");
    return cgroup.find("/corral.slice/") != std::string::npos ||
           cgroup.find("slurmstepd.scope/") != std::string::npos;
}

void GpuSurvey::note_outsiders(const std::string& root, const Gpu& gpu,
                               const std::vector<GpuSample::Process>& processes) {
    for (const GpuSample::Process& each : processes) {
        if (is_in_job(root, each.pid))
            continue;
        // After the cgroup, so that one which has exited meanwhile is not taken for an outsider.
        const auto uids = words(fact_in(format("{}/proc/{}/status", root, each.pid), "Uid:"));
        if (!uids.empty())
            outsiders.push_back(
                {gpu.name, each.pid, to_integer<uid_t>(uids[0]).value_or(0),
                 each.memory ? std::optional(round_gpu_memory_up(*each.memory)) : std::nullopt});
    }
}

} // namespace corral
