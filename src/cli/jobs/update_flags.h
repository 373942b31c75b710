// The flags of corral update.
#pragma once

#include "base/value.h"
#include "cli/flags.h"

namespace corral::cli {

/// They fill in the options of the bus's Update.
void add_update_flags(Flags& flags, Value& changes);

} // namespace corral::cli
