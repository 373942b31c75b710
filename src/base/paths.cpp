#include "base/paths.h"

#include "base/directory.h"
#include "base/error.h"

#include <unistd.h>

#include <cstdlib>

namespace corral {
namespace {

constexpr const char* machine_id_file = "/etc/machine-id";
constexpr const char* owner_file = "/machine-id";

} // namespace

Paths::Paths(Mode mode) : config("/etc/corral"), runtime("/run/corral"), state("/var/lib/corral") {
    if (mode == Mode::System)
        return;
    const std::string home = environment_or("HOME", "");
    config = environment_or("XDG_CONFIG_HOME", home + "/.config") + "/corral";
    runtime = environment_or("XDG_RUNTIME_DIR", format("/run/user/{}", getuid())) + "/corral";
    state = environment_or("XDG_STATE_HOME", home + "/.local/state") + "/corral";
    // A home may be on several machines. The first has the folder itself.
    const std::string machine = text_in(machine_id_file);
    if (const std::string first = text_in(state + owner_file); !first.empty() && first != machine)
        state += "/machines/" + machine;
}

void claim_session_state() {
    const std::string path =
        Directory::create(Paths(Mode::Session).state, 0700).path() + owner_file;
    if (!text_in(path).empty())
        return;
    const std::string draft = format("{}.{}", path, text_in(machine_id_file));
    replace_file(draft, text_in(machine_id_file) + "\n", 0600);
    // Unlike a rename it never replaces, also on NFS.
    if (link(draft.c_str(), path.c_str()) < 0 && errno != EEXIST)
        check(-1, "cannot make {}", path);
    unlink(draft.c_str());
    Directory::create(Paths(Mode::Session).state, 0700);
}

std::string internal_program(const std::string& name) {
    return CORRAL_LIBEXECDIR "/" + name;
}

std::string in_slurm_prefix(const std::string& name) {
    return CORRAL_SLURM_PREFIX "/" + name;
}

std::string shared_file(const std::string& name) {
    return CORRAL_DATADIR "/" + name;
}

std::string environment_or(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value && *value ? value : fallback;
}

} // namespace corral
