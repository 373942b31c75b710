#include "job_figures.h"

#include "base/text.h"
#include "corrald/view.h"
#include "energy/books.h"

namespace corral {

const Value& JobFigures::view(const Id& id) {
    if (std::exchange(viewed_, id) != id || monotonic_now() - view_time_ > 1ms) {
        auto shown = show(node_, id);
        if (shown && shown->status.grant)
            shown->status.grant->bindings.clear(); // No property needs a look at each task.
        view_ = shown ? look_at(std::move(*shown), node_.machine().cgroup_root(), Access::Owner)
                            .flattened()
                      : Value();
        view_time_ = monotonic_now();
    }
    return view_;
}

std::optional<double> JobFigures::joules(const Id& id) {
    if (monotonic_now() - energy_time_ > 100ms) {
        joules_.clear();
        try {
            const energy::Statement statement(energy::books_path(paths_));
            for (size_t row = 0; row < statement.size(); ++row) {
                const energy::Balance balance = statement.at(row);
                const std::string owner(cut(energy::Balance::text(balance.key), '@').first);
                joules_[owner] = figures_of(balance).joules;
            }
        } catch (const Error&) { // Without a statement, nothing was measured.
        }
        energy_time_ = monotonic_now();
    }
    const auto found = joules_.find(id.text());
    return found == joules_.end() ? std::nullopt : found->second;
}

} // namespace corral
