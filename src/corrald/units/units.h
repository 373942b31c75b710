// The settings of the units that corral makes. No name or command line holds any user's text.
#pragma once

#include "job/record.h"
#include "scheduler/pool.h"
#include "systemd/manager.h"

namespace corral::units {

struct Mail {
    Id job;
    uid_t owner = 0;
    MailEvent event = MailEvent::End;
    std::string addresses;

    static void fields(auto& self, auto&& visit) {
        visit("job", self.job);
        visit("uid", self.owner);
        visit("event", self.event);
        visit("addresses", self.addresses);
    }
};

/// What the descriptions of its units call it: "job 42 of alice". Never its name, which is private.
std::string subject_of(const Record& record, const std::string& user);

/// With limits, if it is given a grant.
systemd::Unit slice(const Id& job, const std::string& subject, const std::string& keeper,
                    const Grant* grant, const Hardware& hardware);
/// Only the limits, for a slice that exists.
systemd::Unit slice_limits(const Id& job, const Grant& grant, const Hardware& hardware);
/// Never change it later: if its keeper had just died, that would leave a cgroup that no unit owns.
systemd::Unit keeper(const Id& job, const JobPolicy& policy, Mode mode, Fd listener);
systemd::Unit array_keeper(const Id& array, const std::string& name, const JobPolicy& policy,
                           Mode mode, Fd listener);
/// It stops with its slice, and so with the job's keeper.
systemd::Unit scope(const Id& id, const std::string& subject, pid_t step_keeper,
                    const JobPolicy& policy, int systemd_version);
/// Has the scope stop before that keeper does. Each such tie makes systemd signal the keeper's
/// whole state on the bus.
void tie_to_keeper(systemd::Unit& scope, const std::string& keeper);
/// The change that gives a job's slice, or a step's scope, another subject.
systemd::Unit description(const Id& id, const std::string& subject);
systemd::Unit empty_slice(const Id& job);

/// The change to user.slice that puts ConfineLogins= into force, or lifts it.
systemd::Unit logins(const NodeConfig& config, const Hardware& hardware);
systemd::Unit memory_of_logins(std::optional<Bytes> most);
systemd::Unit user_session(uid_t uid);
systemd::Unit drain_hook(const NodeConfig& config, const std::string& reason);

/// corral-users, which ends when the other end of that socket closes.
systemd::Unit user_lookups(Mode mode, Fd socket);

/// It has started only once the mail has been handed over.
systemd::Unit mail(const Mail& mail, int64_t serial, const NodeConfig& config, Mode mode);

} // namespace corral::units
