// The subcommands. Each parses its own flags and returns the exit status.
#pragma once

#include "cli/invocation.h"

namespace corral::cli {

int energy_command(Invocation& invocation);

} // namespace corral::cli
