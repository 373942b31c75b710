// Keeps reservations whole: says whether a job, for as long as it may run, leaves them their due.
//
// A reservation books amounts, and no particular CPU or GPU. Its own jobs draw on those amounts.
// Of a kind that it does not book, they take what is free, as any job does.
#pragma once

#include "job/reservation.h"
#include "scheduler/pool.h"

#include <span>

namespace corral {

class Calendar {
public:
    /// Both must outlast it. `pool` is asked only for the size of the node and of jobs.
    Calendar(std::span<const Reservation> reservations, const Pool& pool, Usec now);

    /// From now, or from then, until its end.
    void hold(const Holding& job, std::optional<Usec> from = {}) { count(use_of(job, from), 1); }
    void release(const Holding& job) { count(use_of(job, {}), -1); }
    /// The reservation that would go short.
    const Reservation* objection(const Holding& job, std::optional<Usec> from = {});
    /// Whether jobs and the other reservations leave that one all that it books.
    bool leaves_whole(const Reservation& reservation) const;
    /// One that the job would cut into even if no other job ran. This needs no calendar.
    static const Reservation* bar(std::span<const Reservation> reservations, const Pool& pool,
                                  const Holding& job, Usec now);

private:
    /// One for each of `kinds_`.
    using Counts = std::vector<int64_t>;
    struct Use {
        Usec from;
        Usec until;
        Counts counts;
        const Reservation* own;
        /// The cards of which it has shares.
        std::vector<std::string> shared = {};
    };
    struct Moment {
        /// For jobs outside the reservations.
        Counts left;
        /// For the jobs of each that is in force.
        std::map<const Reservation*, Counts> booked;
        /// How many jobs share a card. It is counted with the first of them.
        std::map<std::pair<const Reservation*, std::string>, int> sharers;
    };
    Use use_of(const Holding& job, std::optional<Usec> from) const;
    /// What it adds to the others of that moment, if it is not among them.
    int64_t added_by(const Use& use, size_t of, const Moment& moment) const;
    void count(Use use, int sign);
    void count(const Use& use, int sign, Moment& moment) const;
    void add_moment(Usec time);

    std::span<const Reservation> reservations_;
    const Pool* pool_;
    Usec now_;
    std::vector<std::string_view> kinds_;
    std::map<const Reservation*, Counts> amounts_;
    std::vector<std::pair<Use, int>> uses_;
    /// Those at which a reservation or a job begins. Between them, use only falls.
    std::map<Usec, Moment> moments_;
};

const Reservation* find_reservation(std::span<const Reservation> reservations, int64_t serial);

} // namespace corral
