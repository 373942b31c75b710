// What a job needs, and what a running one holds.
#pragma once

#include "job/grant.h"
#include "job/request.h"
#include "job/user_limits.h"
#include "job/yielding.h"

#include <sys/types.h>

#include <memory>

namespace corral {

/// All that the scheduler knows of what a job needs.
struct Demand {
    Resources resources;
    std::optional<Usec> time_limit = {};
    /// An administrator set that limit, so MaxTimeSec= does not apply.
    bool time_lifted = false;
    /// See Batch.
    bool memory_if_enforceable = false;
    /// A kind that the node does not have is not counted.
    Amounts counted = {};
    /// The name that decides its limits. It need not be a partition's.
    std::string partition = {};
    /// The serial number of one that its owner may use. Once that is gone, it means nothing.
    int64_t reservation = 0;

    bool takes(std::string_view wanted) const {
        return wanted == kind::gpu_parts
                   ? resources.gpus > 0
                   : wanted == kind::jobs || wanted == kind::cpus || wanted == kind::memory ||
                         amount_of(counted, wanted) > 0;
    }

    static void fields(auto& self, auto&& visit) {
        Resources::fields(self.resources, visit);
        visit("time_limit_usec", self.time_limit);
        visit("time_lifted", self.time_lifted);
        visit("memory_if_enforceable", self.memory_if_enforceable);
        visit("counted", self.counted);
        visit("partition", self.partition);
        visit("reservation", self.reservation);
    }
};

/// A demand, and whose it is.
struct Claimant {
    uid_t uid;
    const UserLimits& limits;
    const Demand& demand;
};

/// What a running job holds, and until when. A sweep has one more for each slot that is open.
struct Holding {
    uid_t uid;
    /// The same object for as long as the job runs, by which a later pass knows the job again.
    std::shared_ptr<const Grant> grant;
    /// When its time limit runs out.
    std::optional<Usec> end;
    /// What it really has, if its grant has no memory, or if it is near a limit that grows.
    Bytes memory_in_use = {};
    Id job = {};
    bool is_slot = false;

    // How it can make way for another job.
    /// Without it, it cannot be frozen.
    std::optional<Yielding> yielding = Yielding();
    bool can_requeue = true;
    bool is_ending = false;
    /// The work that an end would lose.
    Usec elapsed = {};
    /// For how long its GPUs have been idle, if they may be taken back.
    std::optional<Usec> idle = {};

    bool scavenges() const { return grant->precedence == Precedence::Scavenger; }
    bool is_frozen() const { return yielding && yielding->frozen; }
};

/// The memory that no other job is given meanwhile, whether or not it is also a limit.
inline Bytes memory_of(const Grant& grant) {
    return grant.memory.value_or(grant.memory_reserved.value_or(Bytes(0)));
}

} // namespace corral
