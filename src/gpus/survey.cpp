#include "gpus/survey.h"

#include "base/directory.h"
#include "base/format.h"
#include "base/text.h"

namespace corral {

void GpuSurvey::note_outsiders(const std::string& root, const Gpu& gpu,
                               const std::vector<pid_t>& pids) {
    for (const pid_t pid : pids) {
        const std::string process = format("{}/proc/{}/", root, pid);
        const std::string cgroup = fact_in(process + "cgroup", "0::");
        const std::vector<std::string> uids = words(fact_in(process + "status", "Uid:"));
        if (!uids.empty() && cgroup.find("/corral.slice/") == std::string::npos &&
            cgroup.find("slurmstepd.scope/") == std::string::npos)
            outsiders.push_back({gpu.name, pid, to_integer<uid_t>(uids[0]).value_or(0)});
    }
}

} // namespace corral
