#include "cli/commands.h"

namespace corral::cli {

int energy_command(Invocation&) {
    fail(ErrorKind::Unsupported, "this build has no energy service");
}

} // namespace corral::cli
