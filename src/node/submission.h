// Turns a request into the job and step that a keeper is given. Touches no machine.
#pragma once

#include "job/messages.h"

namespace corral {

struct Submission {
    uid_t uid;
    std::vector<std::string> command;
    Request request;
};

/// A limit of 0 is unlimited.
bool exceeds_max_time(Usec limit, const NodeConfig& config);

/// A job, not yet admitted.
Status describe_job(const Id& id, const Submission& submission, const NodeConfig& config);
message::AddStep describe_step(const Id& id, Submission submission, const Status& job);

} // namespace corral
