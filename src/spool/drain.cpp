#include "spool/drain.h"

#include "base/directory.h"
#include "base/fields.h"
#include "base/journal.h"
#include "spool/slurm_outbox.h"

namespace corral {

std::optional<Drain> Drain::load(const Paths& paths, const char* file) {
    const auto content = read_file(paths.state + "/" + file);
    if (!content)
        return std::nullopt;
    try {
        return from_value<Drain>(parse_json(*content));
    } catch (const Error& error) {
        return Drain{.reason = format("{}/{} is damaged: {}", paths.state, file, error.what())};
    }
}

void Drain::store(const Paths& paths, const std::optional<Drain>& drain, const char* file) {
    const Directory state(paths.state);
    if (drain)
        return state.replace(file, to_json(to_value(*drain)) + "\n", 0644);
    state.remove(file);
    state.sync();
}

void Drain::request(const Paths& paths, const std::string& reason) {
    SlurmOutbox(paths).post({.deed = SlurmDeed::Drain, .text = reason}); // The disk may hang.
    try {
        if (!load(paths))
            store(paths, Drain{.reason = reason, .since = wall_now()});
    } catch (const Error& error) {
        log(Priority::Error, "cannot drain the node ({}): {}", reason, error.what());
    }
}

} // namespace corral
