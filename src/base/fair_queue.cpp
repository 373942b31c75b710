#include "base/fair_queue.h"

#include "base/error.h"

#include <utility>

namespace corral {

void FairQueue::submit(uid_t user, Work work) {
    auto& queue = waiting_[user];
    if (queue.size() >= most_waiting_)
        fail(ErrorKind::Busy,
             "you have {} requests waiting already; try again when they are answered",
             queue.size());
    queue.push_back(std::move(work));
    start_waiting();
}

void FairQueue::start_waiting() {
    // Work that drops its turn at once would otherwise recurse through the whole queue.
    if (std::exchange(starting_, true))
        return;
    while (free_slots_ > 0 && !waiting_.empty()) {
        auto next = waiting_.upper_bound(served_last_);
        if (next == waiting_.end())
            next = waiting_.begin();
        served_last_ = next->first;
        const Work work = std::move(next->second.front());
        next->second.pop_front();
        if (next->second.empty())
            waiting_.erase(next);
        --free_slots_;
        work(Turn(this, [weak = std::weak_ptr(self_)](void*) {
            if (const auto self = weak.lock()) {
                ++(*self)->free_slots_;
                (*self)->start_waiting();
            }
        }));
    }
    starting_ = false;
}

} // namespace corral
