#include "spool/drain.h"

#include "base/directory.h"
#include "base/fields.h"
#include "base/journal.h"

namespace corral {

std::optional<Drain> Drain::load(const Paths& paths) {
    const auto content = read_file(paths.state + "/drain");
    if (!content)
        return std::nullopt;
    try {
        return from_value<Drain>(parse_json(*content));
    } catch (const Error& error) {
        return Drain{.reason = format("{}/drain is damaged: {}", paths.state, error.what())};
    }
}

void Drain::store(const Paths& paths, const std::optional<Drain>& drain) {
    const Directory state(paths.state);
    if (drain)
        return state.replace("drain", to_json(to_value(*drain)) + "\n", 0644);
    state.remove("drain");
    state.sync();
}

void Drain::request(const Paths& paths, const std::string& reason) {
    try {
        if (!load(paths))
            store(paths, Drain{.reason = reason, .since = wall_now()});
    } catch (const Error& error) {
        log(Priority::Error, "cannot drain the node ({}): {}", reason, error.what());
    }
}

} // namespace corral
