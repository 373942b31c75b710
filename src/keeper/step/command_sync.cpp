#include "keeper/step/command_sync.h"

#include "base/journal.h"
#include "spool/command_log.h"
#include "spool/spool.h"

namespace corral {

void CommandSync::request() {
    if (!due_)
        due_ = loop_.after(1s, [this] { start(); });
}

void CommandSync::start() {
    due_.reset();
    if (errand_)
        return request();
    const auto done = [this](const Errand::Result& result) {
        errand_.reset();
        if (!result.failure.empty())
            report("syncing them " + result.failure);
    };
    try {
        errand_.emplace(
            loop_, reaper_, 1h, [this] { sync(); }, done);
    } catch (const Error& error) {
        report(error.what());
    }
}

void CommandSync::finish() {
    due_.reset();
    errand_.reset();
    try {
        sync();
    } catch (const Error& error) {
        report(error.what());
    }
}

/// The markers too: after a reset, it is by them that the daemon finds the commands.
void CommandSync::sync() const {
    sync_commands(paths_.spool(), sweep_);
    Spool(paths_).sync_markers({sweep_.job(), sweep_});
}

void CommandSync::report(const std::string& failure) const {
    log(Priority::Warning, "a reset could lose the latest commands of {}: {}", sweep_.title(),
        failure);
}

} // namespace corral
