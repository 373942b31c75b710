#include "scheduler/scheduler.h"

#include <algorithm>

namespace corral {
namespace {

/// In jobs that the passes look at, running or waiting. It keeps a forecast to some milliseconds.
constexpr size_t forecast_effort = 30'000;

} // namespace

std::map<Id, Usec> forecast(Situation situation, Plan plan) {
    // Scavengers are gone within their grace. How long a sweep's commands take is not known.
    situation.ignores_scavengers = true;
    std::erase_if(situation.running, [](const Holding& job) { return job.scavenges(); });
    situation.sweeps.clear();
    std::map<Id, Usec> starts;
    for (size_t effort = 0; effort < forecast_effort;) {
        plan = schedule(situation, plan);
        for (Plan::Newcomer& each : std::exchange(plan.newcomers, {}))
            plan.starts.push_back({each.running.job, std::move(each.running)});
        effort += 1 + plan.reasons.size() + situation.running.size() + situation.taken.size() +
                  20 * plan.starts.size() +
                  situation.reservations.size() * (1 + situation.running.size() / 8);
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
        for (const Reservation& each : situation.reservations)
            next = std::min(next, each.start > situation.now ? each.start : each.end);
        if (next == Usec::max() || plan.reasons.empty())
            break;
        situation.now = std::max(situation.now, next);
        situation.use.advance(situation.now, shares_held(situation));
        std::erase_if(situation.running,
                      [&](const Holding& job) { return job.end && *job.end <= situation.now; });
        std::erase_if(situation.reservations,
                      [&](const Reservation& each) { return each.end <= situation.now; });
    }
    return starts;
}

} // namespace corral
