#include "keeper/step/cgroup_tree.h"

#include "base/error.h"
#include "base/text.h"

#include <unistd.h>

namespace corral {
namespace {

Cgroup enter_scope(const std::string& path) {
    Cgroup scope{Directory(path)};
    if (scope.files().read("cgroup.procs") != format("{}\n", getpid()))
        fail(ErrorKind::Failed, "systemd did not put the step keeper in {}", path);
    scope.make_child("keeper").files().write("cgroup.procs", "0");
    scope.delegate({"cpuset", "io", "memory", "pids"});
    return scope;
}

void set_limit(const Cgroup& cgroup, const char* flag, const std::string& file, int64_t value) {
    if (!cgroup.files().has(file))
        fail(ErrorKind::Unsupported,
             "cannot set {}: the {} controller offers no {} here (run \"corral doctor\")", flag,
             cut(file, '.').first, file);
    cgroup.files().write(file, std::to_string(value));
}

} // namespace

void apply_limits(const Cgroup& cgroup, const Grant& grant) {
    if (grant.memory)
        set_limit(cgroup, "--mem", "memory.max", grant.memory->count());
    if (grant.swap || (grant.memory && cgroup.files().has("memory.swap.max")))
        set_limit(cgroup, "--swap", "memory.swap.max", grant.swap.value_or(Bytes(0)).count());
    // Every job has a process limit, if only the default. The daemon refuses an explicit one.
    if (grant.pids && cgroup.files().has("pids.max"))
        set_limit(cgroup, "--pids", "pids.max", *grant.pids);
}

CgroupTree::CgroupTree(const std::string& scope_path)
    : scope_(enter_scope(scope_path)), tasks_(scope_.make_child("tasks")) {
    if (!tasks_.files().has("cgroup.kill"))
        fail(ErrorKind::Unsupported,
             "this kernel has no cgroup.kill (corral needs Linux 5.14 or later)");
    tasks_.delegate({"memory"});
}

void CgroupTree::confine(const Grant& step, const Grant& job, uid_t user) {
    apply_limits(tasks_, step);
    // The user gets the directory of each task's cgroup, and is to make no cgroup in it.
    if (user != geteuid())
        tasks_.files().write("cgroup.max.depth", "1");
    has_cpuset_ = tasks_.files().has("cpuset.cpus");
    if (has_cpuset_)
        tasks_.files().write("cpuset.cpus", step.cpus.text());

    // systemd only logs it when it cannot install a device policy. access() asks the policy
    // without waking the device.
    for (const std::string& device : job.denied_devices)
        if (!job.gpus.empty() && access(device.c_str(), R_OK) == 0)
            fail(ErrorKind::Unsupported,
                 "cannot set --gpus: the device controller (BPF) is not enforcing "
                 "systemd's DevicePolicy= here (run \"corral doctor\")");
}

} // namespace corral
