// Decides which of the news of jobs earn a mail, or a run of the --notify command.
#pragma once

#include "corrald/mail/outbox.h"
#include "jobs/effects.h"
#include "jobs/queue.h"

namespace corral {

/// The mail that the end of a run earns, if any.
std::optional<MailEvent> mail_for_ending(const std::set<MailEvent>& wanted, State state);

class Mailer {
public:
    Mailer(const NodeServices& services, const Queue& queue)
        : loop_(services.loop), config_(services.config), queue_(queue), outbox_(services) {}

    /// Sends what an earlier daemon left.
    void resume() { outbox_.resume(); }
    void on(const jobs::News& news);
    void tell_of_idle_gpus(const Record& job);

private:
    void on_progress(const Status& status);
    void await_time_marks(const Status& job);
    void send(const Record& job, MailEvent event);

    EventLoop& loop_;
    const NodeConfig& config_;
    const Queue& queue_;
    Outbox outbox_;
    /// What began before this was an earlier daemon's to announce.
    Usec since_ = wall_now();
    /// The jobs and arrays that want mail and have begun, with the timers of their time limits.
    std::map<Id, std::vector<Watch>> begun_;
};

} // namespace corral
