// Turns a request into the job and step that a keeper is given. Touches no machine.
#pragma once

#include "protocol/messages.h"
#include "protocol/slurm.h"

namespace corral {

struct Submission {
    uid_t uid;
    std::vector<std::string> command;
    Request request;
    /// Set if Slurm launches it, and corral only keeps it.
    std::optional<slurm::Registration> slurm = {};
};

/// Throws if it makes no sense.
Submission slurms_submission(std::vector<std::string> command, slurm::Registration step);

/// A limit of 0 is unlimited.
bool exceeds_max_time(Usec limit, const NodeConfig& config);

/// A job, not yet admitted unless it is Slurm's.
Status describe_job(const Id& id, const Submission& submission, const NodeConfig& config);
message::AddStep describe_step(const Id& id, Submission submission, const Status& job);

} // namespace corral
