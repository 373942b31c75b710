// What would stop a job from starting, as far as its client can tell before it has waited.
#pragma once

#include "base/paths.h"
#include "job/batch.h"
#include "job/request.h"

namespace corral::cli {

struct Obstacle {
    std::string message;
    int exit_status;
};

/// Nothing if another job, or an earlier step, could still make what is missing. If the node's
/// prolog could, it only warns. `batch` is null unless the command is a batch script.
std::optional<Obstacle> preflight(Mode mode, const std::vector<std::string>& command,
                                  const Request& request, const Batch* batch);

} // namespace corral::cli
