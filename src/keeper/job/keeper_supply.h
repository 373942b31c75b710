// Holds the spare keeper that was forked ahead for a job's next step, and counts the steps.
#pragma once

#include "keeper/job/step_process.h"
#include "keeper/process/reaper.h"
#include "protocol/messages.h"

namespace corral {

class KeeperSupply {
public:
    /// `news` hears of each spare that has been made, or has died.
    KeeperSupply(Reaper& reaper, const Paths& paths,
                 std::function<void(const message::Prepared&)> news)
        : reaper_(reaper), paths_(paths), news_(std::move(news)) {}

    void make_spare(const Id& id);
    void tell_spare(const Id& id, Message message) const;
    void dismiss_spare() { spare_.reset(); }
    std::optional<message::Prepared> spare() const;

    /// Counts the step as made, whatever becomes of it. Throws if its number is spent already.
    void spend_number(const Id& id);
    /// A spare for another step is dismissed.
    std::optional<StepProcess> take_spare(const Id& id);
    int steps_made() const { return steps_made_; }

private:
    void on_exit(const Id& id);

    Reaper& reaper_;
    const Paths& paths_;
    std::function<void(const message::Prepared&)> news_;
    std::optional<std::pair<Id, StepProcess>> spare_;
    int steps_made_ = 0;
};

} // namespace corral
