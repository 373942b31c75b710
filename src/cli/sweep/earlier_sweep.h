// For --resume: the commands that a sweep, and those that it resumed, have run.
#pragma once

#include "cli/node_client.h"
#include "cli/sweep/typed_sweep.h"
#include "helper/sweep/numbering.h"

namespace corral::cli {

inline constexpr std::string_view resume_flag = "--resume=";

/// The step of a sweep that has ended, given it or its job. Throws if it is anything else.
Record find_ended_sweep(NodeClient& node, const Id& id);

/// The input of a sweep, from its commands' records. Throws if they do not cover all of it.
std::string recall_input(NodeClient& node, const Record& sweep);

sweep::Numbering::Past recall_sweep(NodeClient& node, const Id& id);

} // namespace corral::cli
