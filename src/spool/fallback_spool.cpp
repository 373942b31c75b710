#include "spool/fallback_spool.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/file.h>

namespace corral {

bool FallbackSpool::knows(const Id& id) const {
    const auto folder = open();
    return folder && (folder->has(id.text() + ".record") || folder->has(id.text() + ".filed"));
}

void FallbackSpool::remove_record(const Id& id) const {
    if (const auto folder = open())
        folder->remove(id.text() + ".record");
}

void FallbackSpool::note_filed(const Id& id) const {
    create().open(id.text() + ".filed", O_WRONLY | O_CREAT);
}

bool FallbackSpool::settle(const Id& id, const std::function<bool()>& clear) const {
    const auto folder = open();
    if (!folder)
        return true;
    // Or the daemon could clear away the marker that a requeued job's keeper has just written.
    check(flock(folder->fd(), LOCK_EX), "cannot lock {}", path_);
    const std::string note = id.text() + ".filed";
    if (folder->has(note) && !clear())
        return false;
    folder->remove(note);
    return true;
}

} // namespace corral
