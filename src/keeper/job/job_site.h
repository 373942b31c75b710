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
        /// It has its scratch folder, but has not come to its prolog, and so needs no epilog.
        bool early = false;
        std::string keeper = {};

        static void fields(auto& self, auto&& visit) {
            visit("version", self.version);
            visit("job", self.job);
            visit("policy", self.policy);
            visit("owner", self.owner);
            visit("cgroup_root", self.cgroup_root);
            visit("early", self.early);
            visit("keeper", self.keeper);
        }
    };

    JobSite(EventLoop& loop, Reaper& reaper, const Paths& paths, Facts facts);
    /// The facts of a job that was prepared and not cleaned up after, by the name of the job or of
    /// its keeper.
    static std::optional<Facts> left_behind(const Paths& paths, const std::string& name);

    std::string scratch() const { return facts_.policy.scratch_of(facts_.job.id); }
    /// Whether a hook, or the emptying of the scratch folder, is running.
    bool busy() const { return child_.has_value(); }

    /// Makes the scratch folder, and the script's copy unless `script` is empty. Throws.
    void furnish(const Fd& script);
    /// Takes that back, if the prolog has not begun.
    void withdraw();
    /// Each may call back before it returns. `done` gets what went wrong, or nothing.
    void run_prolog(Record job, const Fd& script, std::function<void(std::string)> done);
    void clean_up(EventLoop::Callback done);

private:
    void save_facts() const;
    void make_scratch();
    void remove_scratch(EventLoop::Callback done);
    /// A hook that fails drains the node.
    void run_hook(const std::string& kind, const std::string& program,
                  std::function<void(std::string)> done);

    EventLoop& loop_;
    Reaper& reaper_;
    const Paths& paths_;
    Facts facts_;
    bool furnished_ = false;
    bool has_scratch_ = true;
    std::optional<TimedChild> child_;
};

} // namespace corral
