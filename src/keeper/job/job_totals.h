// Makes a job's record from those of its steps.
#pragma once

#include "job/status.h"

namespace corral {

class JobTotals {
public:
    /// The first step also gives the job its state, and tells `job` where and how it ran.
    void add(const Record& step, Status& job);
    /// `slice` is the use of all steps together, if the job had several.
    Record record_of(const Status& job, const std::optional<Usage>& slice) const;

private:
    Record steps_;
    bool stopped_unstarted_ = false;
};

} // namespace corral
