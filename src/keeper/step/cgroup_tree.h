// The cgroups inside a step's scope, and the limits on them.
//
//   keeper/   the step keeper
//   helper/   the helper, if the step has one
//   tasks/    the limits; below it, a cgroup for each task
#pragma once

#include "cgroup/cgroup.h"
#include "job/grant.h"

namespace corral {

class CgroupTree {
public:
    /// Moves this process, which systemd has put in the scope, down into keeper/.
    explicit CgroupTree(const std::string& scope_path);

    /// Limits tasks/. Throws if a limit that was asked for cannot be enforced.
    void confine(const Grant& step, const Grant& job, uid_t user);

    const Cgroup& tasks() const { return tasks_; }
    Cgroup helper() const { return scope_.make_child("helper"); }
    bool has_cpuset() const { return has_cpuset_; }

private:
    Cgroup scope_;
    Cgroup tasks_;
    bool has_cpuset_ = false;
};

/// Sets those of the grant's memory, swap and process limits that it has.
void apply_limits(const Cgroup& cgroup, const Grant& grant);

} // namespace corral
