// "corral bcast": from flags to a plan, and from a summary to an exit status.
#pragma once

#include "cli/invocation.h"

namespace corral::broadcast {

int run_command(cli::Invocation& invocation);

} // namespace corral::broadcast
