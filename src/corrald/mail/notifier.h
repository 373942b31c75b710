// Runs the commands of --notify, each in a small unit of its own, as the job's owner.
#pragma once

#include "base/fair_queue.h"
#include "base/pace.h"
#include "corrald/services.h"
#include "corrald/units/units.h"

namespace corral {

namespace event {
inline constexpr JournalEvent notify_failed{"3c7be1a95d0f4826b4e97a61f2c8d053", Priority::Notice};
}

class Notifier {
public:
    explicit Notifier(const NodeServices& services);

    /// One user's commands run one at a time, in order. `begun` is called once this one needs the
    /// daemon no longer. Throws if its user has too many waiting.
    void line_up(const units::Mail& news, int64_t serial, EventLoop::Callback begun);
    /// Into the job's event log, where its owner can read it.
    static void log_failure(const units::Mail& news, std::string_view cause);

private:
    struct Order {
        units::Mail news;
        int64_t serial;
        EventLoop::Callback begun;
    };
    struct Lane {
        Lane();

        FairQueue turns;
        Pace pace;
        Watch pause;
    };

    void run(const Order& order, const FairQueue::Turn& of_user, const FairQueue::Turn& of_node);

    const NodeServices& services_;
    FairQueue turns_;
    std::map<uid_t, Lane> lanes_;
};

} // namespace corral
