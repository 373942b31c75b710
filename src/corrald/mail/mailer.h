// Sends the mail that jobs ask for. Each is written by a unit of its own, as the job's owner.
#pragma once

#include "base/journal.h"
#include "job/config.h"
#include "job/status.h"
#include "jobs/queue.h"
#include "systemd/manager.h"

namespace corral {

/// The mail that the end of a run earns, if any.
std::optional<MailEvent> mail_for_ending(const std::set<MailEvent>& wanted, State state);

class Mailer {
public:
    Mailer(EventLoop& loop, Mode mode, const NodeConfig& config, const Queue& queue,
           systemd::Manager& systemd, FaultLog& faults);

    void on_queued(const Entry& entry);
    void on_changed(const Status& status);
    void on_concluded(const Record& job);

private:
    void await_time_marks(const Status& job);
    void look_at_dependents();
    void send(const Record& job, MailEvent event);

    EventLoop& loop_;
    Mode mode_;
    const NodeConfig& config_;
    const Queue& queue_;
    systemd::Manager& systemd_;
    FaultLog& faults_;
    /// What began before this was an earlier daemon's to announce.
    Usec since_ = wall_now();
    /// The jobs and arrays that want mail and have begun, with the timers of their time limits.
    std::map<Id, std::vector<Watch>> begun_;
    /// The waiting jobs that want to hear if their dependency fails.
    std::set<Id> dependents_;
    Watch next_look_;
    FairQueue turns_;
    int64_t sent_ = 0;
};

} // namespace corral
