// Asks slurmctld about one job, through corral-slurm-query, and never blocks the keeper for it.
#pragma once

#include "keeper/process/timed_child.h"
#include "protocol/slurm.h"

namespace corral {

class SlurmController {
public:
    /// Gets the answer, or else why there is none.
    using Reply = std::function<void(const slurm::Answer*, const std::string& failure)>;

    SlurmController(EventLoop& loop, Reaper& reaper, const Paths& paths, slurm::Registration job);

    /// As an earlier job's answer had it. All jobs share it, so that few have to ask.
    std::optional<slurm::NodeSize> known_node() const;
    const std::string& node() const { return job_.node; }
    void ask(Reply reply);
    void withdraw_question() { child_.reset(); }

private:
    bool node_is_stale() const;
    slurm::Answer read_answer(const std::string& output) const;

    EventLoop& loop_;
    Reaper& reaper_;
    slurm::Registration job_;
    std::string node_file_;
    std::optional<TimedChild> child_;
};

} // namespace corral
