#include "base/paths.h"

#include "base/format.h"

#include <unistd.h>

#include <cstdlib>

namespace corral {

Paths::Paths(Mode mode) : config("/etc/corral"), runtime("/run/corral"), state("/var/lib/corral") {
    if (mode == Mode::System)
        return;
    const std::string home = environment_or("HOME", "");
    config = environment_or("XDG_CONFIG_HOME", home + "/.config") + "/corral";
    runtime = environment_or("XDG_RUNTIME_DIR", format("/run/user/{}", getuid())) + "/corral";
    state = environment_or("XDG_STATE_HOME", home + "/.local/state") + "/corral";
}

std::string internal_program(const std::string& name) {
    return CORRAL_LIBEXECDIR "/" + name;
}

std::string shared_file(const std::string& name) {
    return CORRAL_DATADIR "/" + name;
}

std::string environment_or(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value && *value ? value : fallback;
}

} // namespace corral
