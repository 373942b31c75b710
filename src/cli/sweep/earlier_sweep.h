// For --resume: the commands that a sweep, and those that it resumed, have run.
#pragma once

#include "cli/node_client.h"
#include "helper/sweep/numbering.h"

namespace corral::cli {

inline constexpr std::string_view feeder_program = "corral-sweep";
inline constexpr std::string_view resume_flag = "--resume=";

/// The step of a sweep that has ended, given it or its job. Throws if it is anything else.
Record find_ended_sweep(NodeClient& node, const Id& id);

sweep::Numbering::Past recall_sweep(NodeClient& node, const Id& id);

} // namespace corral::cli
