#include "scheduler/lines.h"

namespace corral {

void Lines::offer(uid_t uid, const Turn& turn, const SharedDemand& demand, int count) {
    withdraw(turn.job);
    if (count <= 0)
        return;
    OfUser& user = users_[uid];
    Line& line = user.lines[demand.get()];
    if (!line.jobs.empty())
        user.heads.erase(line.jobs.begin()->first);
    line.demand = demand;
    const auto job = line.jobs.emplace(turn, count).first;
    user.heads[line.jobs.begin()->first] = &line;
    places_[turn.job] = {uid, &line, job};
}

void Lines::withdraw(const Id& job) {
    const auto found = places_.extract(job);
    if (!found)
        return;
    const auto& [uid, line, place] = found.mapped();
    OfUser& user = users_.at(uid);
    user.heads.erase(place->first);
    line->jobs.erase(place);
    if (line->jobs.empty())
        user.lines.erase(line->demand.get());
    else
        user.heads[line->jobs.begin()->first] = line;
    if (user.lines.empty())
        users_.erase(uid);
}

const Lines::Place* Lines::find(const Id& job) const {
    const auto found = places_.find(job);
    return found == places_.end() ? nullptr : &found->second;
}

} // namespace corral
