#include "job_figures.h"

#include "energy/books.h"
#include "node/view.h"

namespace corral {

const Value& JobFigures::view(const Id& id) {
    if (std::exchange(viewed_, id) != id || monotonic_now() - view_time_ > 1ms) {
        auto shown = show(node_, id);
        if (shown && shown->status.grant)
            shown->status.grant->bindings.clear(); // No property needs a look at each task.
        view_ = shown ? view_status(*shown, node_.machine().cgroup_root(), true) : Value();
        view_time_ = monotonic_now();
    }
    return view_;
}

std::optional<double> JobFigures::joules(const Id& id) {
    if (monotonic_now() - energy_time_ > 100ms) {
        joules_.clear();
        if (const auto report = energy::read_status(paths_))
            for (const energy::AccountReport& account : report->accounts)
                joules_[account.id] = account.joules;
        energy_time_ = monotonic_now();
    }
    const auto found = joules_.find(id.text());
    return found == joules_.end() ? std::nullopt : found->second;
}

} // namespace corral
