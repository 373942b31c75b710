// Which of a sweep's slots may run a command, and for how long the others have been closed.
#pragma once

#include "protocol/commands.h"

#include <algorithm>

namespace corral {

class SlotBook {
public:
    explicit SlotBook(size_t slots)
        : busy_(slots), use_{0, static_cast<int>(slots), {}, static_cast<int>(slots)} {}

    const SlotUse& use() const { return use_; }
    /// How many commands may run at once.
    int room() const { return std::min(open(), use_.wanted); }

    /// One for the next command, if there is room.
    std::optional<size_t> take() {
        if (std::ranges::count(busy_, true) >= use_.wanted)
            return std::nullopt;
        const std::optional<size_t> slot = first_idle();
        if (slot)
            busy_[*slot] = true;
        return slot;
    }

    void release(size_t slot, Usec now) {
        busy_[slot] = false;
        close_surplus(now);
    }

    void obey(const message::UseSlots& order, Usec now) {
        count_time(now);
        use_.serial = order.serial;
        use_.most = order.most;
        for (const int slot : order.reopened)
            std::erase(use_.closed, slot);
        close_surplus(now);
    }

    /// 0 is all its slots.
    void throttle(int most) { use_.wanted = most > 0 ? std::min(most, slots()) : slots(); }

    /// The mean over its slots.
    Usec time_closed(Usec now) {
        count_time(now);
        return closed_for_ / std::max(slots(), 1);
    }

private:
    int slots() const { return static_cast<int>(busy_.size()); }
    int open() const { return slots() - static_cast<int>(use_.closed.size()); }

    std::optional<size_t> first_idle() const {
        std::vector<bool> taken = busy_;
        for (const int slot : use_.closed)
            taken[static_cast<size_t>(slot)] = true;
        const auto idle = std::find(taken.begin(), taken.end(), false);
        return idle == taken.end() ? std::nullopt
                                   : std::optional(static_cast<size_t>(idle - taken.begin()));
    }

    void close_surplus(Usec now) {
        count_time(now);
        for (std::optional<size_t> slot; open() > use_.most && (slot = first_idle());)
            use_.closed.push_back(static_cast<int>(*slot));
    }

    void count_time(Usec now) {
        closed_for_ += (now - std::exchange(counted_until_, now)) * std::ssize(use_.closed);
    }

    std::vector<bool> busy_;
    SlotUse use_;
    Usec closed_for_{};
    Usec counted_until_{};
};

} // namespace corral
