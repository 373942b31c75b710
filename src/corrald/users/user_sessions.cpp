#include "corrald/users/user_sessions.h"

#include "base/text.h"
#include "corrald/units/units.h"

#include <fcntl.h>

namespace corral {
namespace {

constexpr Usec session_patience = 10s;
/// For this long a session outlasts its last job, and is trusted not to have been stopped.
constexpr Usec session_linger = 10s;

} // namespace

UserSessions::UserSessions(EventLoop& loop, Mode mode, const Paths& paths,
                           systemd::Manager& systemd, FaultLog& faults)
    : loop_(loop), systemd_(systemd), faults_(faults) {
    if (mode == Mode::Session)
        return;
    register_ = Directory::create(paths.runtime + "/sessions", 0700);
    for (const std::string& name : register_->list())
        if (const auto uid = to_integer<uid_t>(name))
            sessions_[*uid];
}

void UserSessions::open(uid_t uid, EventLoop::Callback then) {
    if (!register_)
        return then ? then() : void();
    Session& session = sessions_[uid];
    session.idleness.reset();
    if (!session.busy && !(session.asked > monotonic_now() - session_linger))
        start(uid);
    if (!then || !session.busy)
        return then ? then() : void();
    if (session.waiting.empty())
        session.patience =
            loop_.after(session_patience, [this, &session] { stop_waiting(session); });
    session.waiting.push_back(std::move(then));
}

void UserSessions::keep_only(const std::function<bool(uid_t)>& has_job) {
    for (auto& [uid, session] : sessions_) {
        if (has_job(uid))
            session.idleness.reset();
        else if (!session.idleness)
            session.idleness = loop_.after(session_linger, [this, user = uid] { stop(user); });
    }
}

void UserSessions::start(uid_t uid) {
    Session& session = sessions_.at(uid);
    session.asked = monotonic_now();
    loop_.guard([&] { register_->open(std::to_string(uid), O_WRONLY | O_CREAT); });
    session.busy = true;
    systemd_.start(units::user_session(uid), {}, [this, &session](const Error* error) {
        session.busy = false;
        session.asked = monotonic_now();
        if (error)
            faults_.report(
                "users' sessions",
                format("a logout could remove a job's shared memory: {}", error->what()));
        else
            faults_.clear("users' sessions");
        stop_waiting(session);
    });
}

void UserSessions::stop(uid_t uid) {
    Session& session = sessions_.at(uid);
    if (std::exchange(session.busy, true)) {
        session.idleness = loop_.after(session_linger, [this, uid] { stop(uid); });
        return;
    }
    systemd_.stop(units::user_session(uid).name, [this, uid, &session](const Error*) {
        if (!session.idleness) // A job has come meanwhile.
            return start(uid);
        sessions_.erase(uid);
        register_->remove(std::to_string(uid));
    });
}

void UserSessions::stop_waiting(Session& session) {
    session.patience.reset();
    for (const EventLoop::Callback& then : std::exchange(session.waiting, {}))
        loop_.guard(then);
}

} // namespace corral
