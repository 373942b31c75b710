// Follows the running jobs' use of their GPUs. It warns the owners of those that are idle, and
// tells the core, or Slurm, once they may be taken back.
#pragma once

#include "corrald/core.h"
#include "corrald/keepers/running_jobs.h"
#include "job/idleness.h"
#include "protocol/replies.h"

namespace corral {

class GpuWatch {
public:
    GpuWatch(const JobServices& services, Core& core, RunningJobs& running,
             std::function<void(const Record& job)> mail)
        : services_(services), core_(core), running_(running), mail_(std::move(mail)) {}

    /// After each pass. It looks only while a job has GPUs.
    void follow_jobs();
    /// For a job or a step.
    void describe(const Status& status, LiveFields& live) const;

private:
    struct Watched {
        /// A requeued job keeps its id.
        int restarts = 0;
        Idleness idleness;
        /// How long it had been idle when its owner was warned.
        std::optional<Usec> warned_at;
        std::optional<Usec> mailed = {};
        bool is_cancelled = false;
    };
    void look();
    void watch(Job& job, Usec since_last_look);
    std::vector<GpuUse> use_of(const Status& status) const;
    void warn(Job& job, Watched& watched, std::optional<Usec> reprieve);

    const JobServices& services_;
    Core& core_;
    RunningJobs& running_;
    std::function<void(const Record&)> mail_;
    GpuSample sample_;
    std::map<Id, Watched> jobs_;
    Usec looked_{};
    Watch timer_;
};

} // namespace corral
