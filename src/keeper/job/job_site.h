// What the node does around a job: its scratch folder, its script, the prolog and the epilog.
#pragma once

#include "keeper/process/timed_child.h"
#include "protocol/messages.h"

namespace corral {

class JobSite {
public:
    /// Kept in /run while the job runs, so that cleaning up does not depend on its keeper.
    struct Facts {
        int version = 1;
        Record job;
        JobPolicy policy;
        Identity owner;
        std::string cgroup_root;

        static void fields(auto& self, auto&& visit) {
            visit("version", self.version);
            visit("job", self.job);
            visit("policy", self.policy);
            visit("owner", self.owner);
            visit("cgroup_root", self.cgroup_root);
        }
    };

    JobSite(EventLoop& loop, Reaper& reaper, const Paths& paths, Facts facts);
    /// The facts of a job that was prepared and not cleaned up after.
    static std::optional<Facts> left_behind(const Paths& paths, const Id& job);

    std::string scratch() const { return facts_.policy.scratch_of(facts_.job.id); }
    /// Whether a hook, or the emptying of the scratch folder, is running.
    bool busy() const { return child_.has_value(); }

    /// Each may call back before it returns. `done` gets what went wrong, or nothing.
    /// `script` is empty unless it is a batch job.
    void prepare(Fd script, std::function<void(std::string)> done);
    void clean_up(EventLoop::Callback done);

private:
    void make_scratch();
    void remove_scratch(EventLoop::Callback done);
    /// A hook that fails drains the node.
    void run_hook(const std::string& kind, const std::string& program,
                  std::function<void(std::string)> done);

    EventLoop& loop_;
    Reaper& reaper_;
    const Paths& paths_;
    Facts facts_;
    bool has_scratch_ = true;
    std::optional<TimedChild> child_;
};

} // namespace corral
