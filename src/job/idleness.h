// Tells a job that has forgotten its GPUs from one that is getting ready to use them.
#pragma once

#include "cgroup/usage.h"

#include <deque>

namespace corral {

/// A job is idle if, within the last window of time, its GPUs have done nothing, and its CPUs and
/// disks have been busy for at most a tenth. Only the time in which it is watched counts.
class Idleness {
public:
    /// Its GPUs have computed, or may have.
    void note_work() { *this = {}; }
    /// They have done nothing for so much longer.
    void note_rest(Usec length) { clock_ += length; }
    /// Whether it is time for judge().
    bool is_due(Usec window) const;
    /// With all that the job has used so far.
    void judge(const Usage& usage, Usec window);

    /// For how long it has been idle. That is at least a window, or else nothing.
    std::optional<Usec> time() const;
    /// It is idle, but has just begun to use its CPUs or disks again.
    bool stirs() const { return !busy_.empty() && busy_.back().second == judged_; }

private:
    Usec clock_{};
    Usec judged_{};
    std::optional<Usage> usage_;
    /// The starts and ends of the stretches in which it was busy.
    std::deque<std::pair<Usec, Usec>> busy_;
    std::optional<Usec> idle_since_;
};

} // namespace corral
