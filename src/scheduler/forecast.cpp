#include "scheduler/scheduler.h"

#include <algorithm>

namespace corral {
namespace {

/// In jobs that the passes look at, running or waiting. It keeps a forecast to some milliseconds.
constexpr size_t forecast_effort = 30'000;

} // namespace

std::map<Id, Usec> forecast(Situation situation, Plan plan) {
    std::map<Id, Usec> starts;
    for (size_t effort = 0; effort < forecast_effort;) {
        plan = schedule(situation, plan);
        effort += 1 + plan.reasons.size() + situation.running.size() + situation.taken.size() +
                  20 * plan.starts.size();
        for (const auto& [job, running] : plan.starts) {
            starts.emplace(job, situation.now);
            ++situation.taken[job];
            situation.running.push_back(running);
        }
        situation.unchanged = plan.starts.empty() && !plan.searches.empty();
        if (plan.unfinished || situation.unchanged)
            continue;
        Usec next = Usec::max();
        for (const Holding& job : situation.running)
            next = std::min(next, job.end.value_or(Usec::max()));
        if (next == Usec::max() || plan.reasons.empty())
            break;
        situation.now = std::max(situation.now, next);
        situation.use.advance(situation.now, shares_held(situation));
        std::erase_if(situation.running,
                      [&](const Holding& job) { return job.end && *job.end <= situation.now; });
    }
    return starts;
}

} // namespace corral
