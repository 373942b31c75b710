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
    if (child_)
        return request();
    const auto done = [this](const TimedChild::Result& result) {
        child_.reset();
        if (!result.failure.empty())
            report("syncing them " + result.failure);
    };
    try {
        child_.emplace(
            loop_, reaper_, 1h, [this] { sync(); }, done);
    } catch (const Error& error) {
        report(error.what());
    }
}

void CommandSync::finish() {
    due_.reset();
    child_.reset();
    try {
        sync();
    } catch (const Error& error) {
        report(error.what());
    }
}

/// The markers too: after a power loss, it is by them that the daemon finds the commands.
void CommandSync::sync() const {
    sync_commands(paths_.spool(), sweep_);
    Spool(paths_).sync_markers({sweep_.job(), sweep_});
}

void CommandSync::report(const std::string& failure) const {
    log(Priority::Warning, "a power loss could lose the latest commands of {}: {}", sweep_.title(),
        failure);
}

} // namespace corral
