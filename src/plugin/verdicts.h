// What corral may do in Slurm, given what slurmctld says now, and how often it tries. Pure
// functions.
#pragma once

#include "protocol/slurm.h"
#include "spool/slurm_outbox.h"

#include <algorithm>

namespace corral::slurm {

/// Whether the job's present run is the one that the request is about. A requeued job keeps its id,
/// and its next run has steps of the same names.
inline bool is_still_that_run(const SlurmRequest& request, const Answer& job) {
    if ((job.state != "RUNNING" && job.state != "SUSPENDED") || job.uid != request.uid)
        return false;
    if (request.restarts)
        return job.restarts == *request.restarts;
    return job.restarts == 0 || job.start <= request.time;
}

/// After a failure, no news brings the next try sooner than this.
inline constexpr Usec shortest_pause = 2s;

/// What follows that. It grows with the age of the oldest request, and `chance` spreads it, so that
/// nodes which failed together drift apart.
inline Usec further_pause(Usec age, uint64_t chance) {
    const Usec usual = std::clamp<Usec>(age / 2, 0us, 2min);
    return usual / 2 + Usec(chance % static_cast<uint64_t>(usual.count() + 1));
}

struct NodeVerdict {
    enum class Change { None, Drain, Resume };
    Change change = Change::None;
    /// The reason of a drain; or else why nothing is changed, if that is worth saying.
    std::string text = {};
};

/// corral tells its own drains by the start of their reason, and resumes no other.
inline NodeVerdict judge_node(const SlurmRequest& request, const NodeStanding& node) {
    using enum NodeVerdict::Change;
    const std::string own = "corral: ";
    const std::string doctors = own + "doctor: ";
    const bool is_own = node.reason.starts_with(own);
    const bool may_replace =
        request.by == SlurmAsker::Administrator ? is_own : node.reason.starts_with(doctors);
    NodeVerdict left_alone{
        None, is_own ? "" : "Slurm's node stays drained, as someone else left it: " + node.reason};
    if (request.deed == SlurmDeed::Resume)
        return !node.drained ? NodeVerdict() : may_replace ? NodeVerdict{Resume} : left_alone;

    const std::string reason = (request.by == SlurmAsker::Doctor ? doctors : own) + request.text;
    if (!node.drained)
        return {Drain, node.down ? reason + " (it was down: " + node.reason + ")" : reason};
    if (may_replace)
        return reason == node.reason ? NodeVerdict() : NodeVerdict{Drain, reason};
    // slurmstepd has met the same task, and its own reason names neither it nor its job.
    if (request.by == SlurmAsker::Corral && node.reason.starts_with("Kill task failed") &&
        node.reason.find(own) == std::string::npos)
        return {Drain, node.reason + "; " + reason};
    return left_alone;
}

} // namespace corral::slurm
