// The node's reservations: makes and changes them, and deletes those that are over or unused.
#pragma once

#include "jobs/lives.h"
#include "scheduler/scheduler.h"

namespace corral::jobs {

class Reservations {
public:
    static constexpr size_t most = 256;

    explicit Reservations(Lives& lives) : lives_(lives) {}

    const std::vector<Reservation>& all() const { return all_; }
    const Reservation* find(std::string_view name) const;

    void resume(std::vector<Reservation> stored);
    /// These throw, and then change nothing. `seen` has the jobs that hold resources.
    Reservation book(const ReserveOptions& asked, uid_t by, const Situation& seen);
    void remove(const std::string& name, uid_t by);
    /// Gives the time at which it is next due, or one begins.
    Usec drop_expired();

private:
    void drop(const Reservation& reservation, std::string_view why);

    Lives& lives_;
    /// In the order of their starts.
    std::vector<Reservation> all_;
    /// Since when each that may lapse has had no job, or since this daemon started.
    std::map<int64_t, Usec> idle_since_;
};

} // namespace corral::jobs
