#include "job/imposed_limits.h"

#include "base/format.h"
#include "base/text.h"

namespace corral {
namespace {

/// As `systemctl set-property` takes it.
std::string size_setting(int64_t bytes) {
    return bytes % mebibyte.count() == 0 ? format("{}M", bytes / mebibyte.count())
                                         : std::to_string(bytes);
}

} // namespace

std::vector<std::string> imposed_limits(const Cgroup& unit, const Grant& grant) {
    std::vector<std::string> limits;
    const auto text_of = [&](const char* file) { return unit.files().read(file).value_or(""); };
    if (const CpuSet allowed = CpuSet::parse(trim(text_of("cpuset.cpus")));
        !allowed.empty() && !(grant.cpus - allowed).empty())
        limits.push_back(format("AllowedCPUs={}", allowed));
    if (const auto quota = words(text_of("cpu.max")); quota.size() == 2) {
        const auto time = to_integer<int64_t>(quota[0]);
        if (const auto period = to_integer<int64_t>(quota[1]); time && period > 0)
            limits.push_back(format("CPUQuota={}%", *time * 100 / *period));
    }
    for (const auto& [name, file] :
         {std::pair("MemoryHigh", "memory.high"), std::pair("MemoryMax", "memory.max")})
        if (const auto most = unit.number(file);
            most && !(grant.memory && Bytes(*most) >= grant.memory))
            limits.push_back(format("{}={}", name, size_setting(*most)));
    if (const auto most = unit.number("pids.max"); most && !(grant.pids && most >= grant.pids))
        limits.push_back(format("TasksMax={}", *most));
    return limits;
}

} // namespace corral
