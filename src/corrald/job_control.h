// What users do to jobs that wait or run. Each method throws if the job is in no state for it.
//
// An id may name an array, which stands for all of it, or one of its elements.
#pragma once

#include "corrald/intake.h"

namespace corral {

/// The field names are the keys of the options of the bus's Update.
struct Changes {
    std::optional<std::string> name;
    std::optional<Usec> time_limit; ///< 0 is unlimited.
    // The rest is only for a job that waits.
    std::optional<int> ntasks;
    std::optional<int> cpus_per_task;
    std::optional<Bytes> memory;
    std::optional<Bytes> memory_per_cpu;
    std::optional<int> gpus;
    std::optional<std::string> dependency;
    std::optional<Usec> begin;
    std::optional<int> nice;
    std::optional<std::string> comment;
    std::optional<int> array_most_at_once; ///< 0 is unlimited.
    Labels labels;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("time_limit_usec", self.time_limit);
        visit("ntasks", self.ntasks);
        visit("cpus_per_task", self.cpus_per_task);
        visit("memory_limit_bytes", self.memory);
        visit("memory_per_cpu_bytes", self.memory_per_cpu);
        visit("gpus", self.gpus);
        visit("dependency", self.dependency);
        visit("begin_usec", self.begin);
        visit("nice", self.nice);
        visit("comment", self.comment);
        visit("array_most_at_once", self.array_most_at_once);
        Labels::fields(self.labels, visit);
    }
};

bool changes_resources(const Changes& changes);
/// Resources, time, and how many elements run at once.
bool changes_only_limits(const Changes& changes);
/// The demand as it would be after them.
Demand changed_demand(Demand demand, const Changes& changes, bool lifts_time);
/// Throws unless they make sense for some job.
void validate(const Changes& changes);

class JobControl {
public:
    JobControl(const Dispatcher::Parts& parts, Dispatcher& dispatcher)
        : parts_(parts), dispatcher_(dispatcher) {}

    void cancel(const Id& id, uid_t by);
    void hold(const Id& id, uid_t by);
    void release(const Id& id, uid_t by, bool as_admin);
    void requeue(const Id& id, uid_t by, bool then_hold);
    /// A dependency has been verified. `lifts_time` lets the time limit exceed MaxTimeSec=.
    void update(const Id& id, const Changes& changes, uid_t by, bool lifts_time);
    /// A command that only a keeper can carry out.
    void send(message::Command command, uid_t by, Fd attachment = {});

    /// For a waiting job's client, after the daemon that it had has gone.
    void rejoin(const Id& id, Fd client);
    /// The script of a batch job that runs or waits.
    void read_script(const Id& id,
                     std::function<void(const std::string&, const std::exception_ptr&)> then);

private:
    const Entry* stored_entry(const Id& id);
    std::vector<Id> waiting_parts(const Id& id, const char* deed);
    std::vector<Id> launched_parts(const Entry& entry) const;
    void update_waiting(const Id& job, const Changes& changes, bool lifts_time);
    void note(const Id& job, const char* deed, uid_t by);

    Dispatcher::Parts parts_;
    Dispatcher& dispatcher_;
};

/// For an element of an array that has a job: that job, or its step. Any other id stays as it is.
Id resolve(const Queue& queue, const Id& id);
/// The array, if the id names an element of it that has no job yet.
const Entry* array_of_waiting(const Queue& queue, const Id& id);

} // namespace corral
