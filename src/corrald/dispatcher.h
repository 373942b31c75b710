// Puts the node's situation before the scheduler whenever it changes, and starts what that chooses.
#pragma once

#include "corrald/drain_switch.h"
#include "corrald/stored_jobs.h"
#include "scheduler/scheduler.h"

namespace corral {

class Dispatcher {
public:
    struct Parts {
        EventLoop& loop;
        const NodeConfig& config;
        /// Why the configuration could not be read, if it could not.
        const std::string& config_error;
        const Machine& machine;
        DrainSwitch& drain;
        UserDirectory& users;
        Queue& queue;
        QueueDisk& disk;
        RunningJobs& running;
        StoredJobs& stored;
    };

    /// `passed` is called after each pass.
    Dispatcher(const Parts& parts, EventLoop::Callback passed);

    /// Makes a pass soon, once for any number of calls.
    void reconsider();
    /// For a job that is not in the queue: its grant if it is its turn now, or else why not.
    Verdict try_at_once(Entry entry);
    /// For such a job, too: its estimated start.
    std::optional<Usec> would_start(Entry entry);

    Reason reason_of(const Entry& entry);
    std::optional<Usec> estimated_start(const Entry& entry);

private:
    Situation situation();
    std::string closure() const;
    void pass();
    void plan();
    void start_chosen();
    void wake_in_time();

    Parts parts_;
    EventLoop::Callback passed_;
    Plan plan_;
    RecentUse use_;
    std::map<uid_t, double> shares_;
    Usec use_stored_;
    /// These hold until the next pass, and are made only if someone asks.
    std::optional<Situation> seen_;
    std::optional<std::map<Id, Usec>> estimates_;
    Watch next_pass_;
    Watch alarm_;
};

} // namespace corral
