// Adds the steps of a job of Slurm's up, on one node. Touches no machine.
#pragma once

#include "job/status.h"

#include <map>
#include <set>

namespace corral {

/// The highest sum of the peaks of steps that ran at the same moment. Steps begin in the order of
/// their ids, and it keeps one number for each that is running.
class OverlapPeak {
public:
    void begin(const Id& step) { stretches_[step] = 0; }
    void end(const Id& step, int64_t peak);
    /// Once all have ended.
    int64_t peak() const { return settled_; }

private:
    /// From that step's start to the next running one's: the highest sum of those that have ended.
    std::map<Id, int64_t> stretches_;
    int64_t settled_ = 0;
};

class SlurmJobFigures {
public:
    /// It keeps `job` up to date.
    explicit SlurmJobFigures(Status& job) : job_(job) {}

    void begin_step(const Record& step);
    /// `shared` is the use of a cgroup above all the steps that run or have just run, if one is
    /// left.
    void end_step(const Record& step, const std::optional<Usage>& shared);
    /// Gives the finished record its findings.
    void finish(Record& job) const;

    bool has_seen(const std::string& step) const { return first_steps_.contains(step); }

private:
    Status& job_;
    std::set<std::string> first_steps_; ///< Of "batch", "extern" and "0".
    int running_ = 0;
    Usage before_these_steps_;
    OverlapPeak millicpus_;
    OverlapPeak memory_;
    int64_t scripts_millicpus_ = 0;
    SlurmFindings findings_;
};

} // namespace corral
