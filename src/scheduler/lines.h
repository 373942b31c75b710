// The jobs that wait for nothing but resources and their turn, as the scheduler reads them.
//
// One user's jobs of the same demand form a line. If its first cannot start, neither can the rest,
// so the scheduler's work follows the number of lines and not of jobs.
#pragma once

#include "job/id.h"
#include "scheduler/pool.h"

#include <memory>

namespace corral {

/// Jobs of a lower tier go first, whoever their users are.
namespace tier {
/// Running jobs make way for it.
inline constexpr int urgent = 0;
inline constexpr int first = 1;
inline constexpr int reserved = 2;
/// Only for a while: a job of a user who has been passed over for too long.
inline constexpr int overdue = 3;
inline constexpr int highest = 4;
inline constexpr int usual = highest + Partition::highest_priority - 1;
inline constexpr int scavenging = highest + Partition::highest_priority + 1;

inline int of(const Partition& partition) {
    return (partition.preemptible ? scavenging : highest) + Partition::highest_priority -
           partition.priority;
}
} // namespace tier

/// A job's place among its user's.
struct Turn {
    int tier = tier::usual;
    /// Below 0 for a job that has been put first, and lowest for the latest.
    int64_t place = 0;
    int nice = 0;
    Id submitted = {}; ///< Its id; for an element of an array, the array's.
    /// The rest of an array comes after its elements that have a job, such as those requeued.
    bool is_array = false;
    Id job = {};

    auto operator<=>(const Turn&) const = default;
};

/// Demands count as the same only if they are the same object.
using SharedDemand = std::shared_ptr<const Demand>;

class Lines {
public:
    struct Line {
        SharedDemand demand;
        /// How many may start of each: more than one only for an array.
        std::map<Turn, int> jobs;
    };
    struct OfUser {
        std::map<const Demand*, Line> lines;
        std::map<Turn, const Line*> heads;
    };
    struct Place {
        uid_t uid;
        Line* line;
        std::map<Turn, int>::iterator job;

        const Turn& turn() const { return job->first; }
    };

    Lines() = default;
    Lines(const Lines&) = delete;
    Lines& operator=(const Lines&) = delete;

    /// Puts the job in, or moves it. A count of 0 takes it out.
    void offer(uid_t uid, const Turn& turn, const SharedDemand& demand, int count = 1);
    void withdraw(const Id& job);

    const std::map<uid_t, OfUser>& users() const { return users_; }
    const Place* find(const Id& job) const;

private:
    std::map<uid_t, OfUser> users_;
    std::map<Id, Place> places_;
};

} // namespace corral
