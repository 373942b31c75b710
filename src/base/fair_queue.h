// Shares a few slots for slow asynchronous work between users, in turn.
#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>

namespace corral {

class FairQueue {
public:
    /// The slot stays taken until the last copy of this is destroyed.
    using Turn = std::shared_ptr<void>;
    /// Must not throw.
    using Work = std::function<void(Turn)>;

    FairQueue(size_t slots, size_t most_waiting_per_user)
        : free_slots_(slots), most_waiting_(most_waiting_per_user) {}

    /// Throws Busy if this user has too much waiting already.
    void submit(uid_t user, Work work);

private:
    void start_waiting();

    size_t free_slots_;
    size_t most_waiting_;
    std::map<uid_t, std::deque<Work>> waiting_;
    uid_t served_last_ = 0;
    bool starting_ = false;
    /// A turn that outlives the queue finds this expired.
    std::shared_ptr<FairQueue*> self_ = std::make_shared<FairQueue*>(this);
};

} // namespace corral
