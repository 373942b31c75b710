// What each link in the chain of custody does when it is stopped, or something below it is.
#pragma once

#include "base/paths.h"
#include "job/stopping.h"

namespace corral {

/// Whether a SIGTERM has arrived that the event loop has yet to see.
bool termination_pending();

/// For a SIGTERM. Of a batch job, it finds out whether the whole node is stopping.
Cause why_stopped(const Record& kept);

/// Logs the processes that SIGKILL does not end, and drains the node. Gives the reason.
std::string drain_for_unkillable(const Paths& paths, const Record& record,
                                 const std::vector<pid_t>& pids);

/// systemd runs this after every job keeper. If the keeper died, it kills what is left of the
/// job, and then runs the epilog and removes the scratch folder.
void clean_up_after_keeper(const Paths& paths, const std::string& keeper);

/// Has ps and systemd-cgls say what this keeper keeps, and for whom.
void show_in_title(const Record& kept);

} // namespace corral
