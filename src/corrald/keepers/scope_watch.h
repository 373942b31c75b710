// Sees a user's systemd make a scope, and has a job look for its processes if one of them is in it.
// Keepers also look by themselves, but only twice a minute.
#pragma once

#include "corrald/keepers/running_jobs.h"

namespace corral {

class ScopeWatch {
public:
    ScopeWatch(EventLoop& loop, RunningJobs& running);

private:
    void enter(const std::string& parent, const std::string& name);
    void on_events();
    void look_into_new_scopes();

    EventLoop& loop_;
    RunningJobs& running_;
    Fd events_;
    Watch watch_;
    /// The cgroups that are watched, by their watch's number.
    std::map<int, std::string> folders_;
    /// Each with how many looks it has left. It gets its process only after it has been made.
    std::map<std::string, int> new_scopes_;
    Watch timer_;
};

} // namespace corral
