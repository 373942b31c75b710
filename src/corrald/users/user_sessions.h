// Keeps a logind session open for each user who has a job.
//
// When a user's last session ends, logind removes their runtime folder, /dev/shm files and IPC
// objects. The session is held by a service of its own, since PAM would move a task out of its job.
#pragma once

#include "base/directory.h"
#include "base/journal.h"
#include "base/paths.h"
#include "systemd/manager.h"

namespace corral {

class UserSessions {
public:
    /// Takes over those of an earlier daemon. In session mode there are none.
    UserSessions(EventLoop& loop, Mode mode, const Paths& paths, systemd::Manager& systemd,
                 FaultLog& faults);

    /// `then` is called once it is open, or that has failed or takes too long; perhaps at once.
    void open(uid_t uid, EventLoop::Callback then = {});
    /// The others are closed after a while, so that a series of short jobs shares one.
    void keep_only(const std::function<bool(uid_t)>& has_job);

private:
    struct Session {
        /// A call to systemd is under way.
        bool busy = false;
        /// When systemd was last asked for it.
        std::optional<Usec> asked;
        std::vector<EventLoop::Callback> waiting;
        Watch patience;
        Watch idleness;
    };
    void start(uid_t uid);
    void stop(uid_t uid);
    void stop_waiting(Session& session);

    EventLoop& loop_;
    systemd::Manager& systemd_;
    FaultLog& faults_;
    /// A file for each session, by which the next daemon knows it.
    std::optional<Directory> register_;
    std::map<uid_t, Session> sessions_;
};

} // namespace corral
