#include "corrald/revivals.h"

namespace corral {
namespace {

constexpr size_t most_revived = 10'000;

/// The targets that may name something that has ended, with "42_7" as an index of 42.
std::map<size_t, Target> doubtful_among(const Queue& queue, const std::vector<Target>& targets) {
    std::map<size_t, Target> doubtful;
    for (size_t place = 0; place < targets.size(); ++place) {
        Target target = targets[place];
        const Id id = queue.resolve(target.id);
        const Entry* entry = queue.find(id.job());
        if (id.step_number() > 0 ||
            (entry && !entry->array && entry->stage() != life::Stage::Closing))
            continue;
        if (id.is_command() && (!entry || entry->array))
            target.elements.emplace().insert(id.command_number());
        target.id = id.job();
        doubtful.emplace(place, std::move(target));
    }
    return doubtful;
}

Id origin_of(const Target& target, const std::vector<PastRun>& runs) {
    return runs.empty() ? target.id : runs[0].element.value().job();
}

/// Nothing if none of what it names has ended.
std::optional<jobs::Revival> revival_of(const Target& target, const Entry& origin,
                                        std::vector<PastRun> runs) {
    if (!origin.array)
        return target.elements ? std::nullopt : std::optional(jobs::Revival{target, origin});
    const Array& array = *origin.array;
    std::erase_if(runs, [&](const PastRun& run) {
        return !array.is_over(run.element.value().command_number());
    });
    const IndexSet unstarted = target.id != origin.id ? IndexSet()
                               : target.elements      ? array.unstarted & *target.elements
                                                      : array.unstarted;
    if (runs.empty() && unstarted.empty())
        return std::nullopt;
    return jobs::Revival{target, origin.snapshot(), unstarted, std::move(runs)};
}

Revivals gather(const Queue& queue, const std::map<size_t, Target>& doubtful,
                const HistoryWriter::Runs& runs, const QueueDisk::Ended& ended) {
    Revivals revivals;
    auto own_runs = runs.begin();
    for (const auto& [place, target] : doubtful) {
        const Id job = origin_of(target, *own_runs);
        const Entry* origin = queue.find(job);
        for (const Entry* entry : {origin, queue.find(target.id)})
            revivals.too_early |= entry && entry->stage() == life::Stage::Closing;
        if (!origin && ended.contains(job))
            origin = &ended.at(job);
        if (auto revival = origin ? revival_of(target, *origin, *own_runs) : std::nullopt)
            revivals.found.emplace(place, std::move(*revival));
        ++own_runs;
    }
    return revivals;
}

} // namespace

void find_revivals(Node& node, const std::vector<Target>& targets,
                   std::function<void(Revivals, const std::exception_ptr&)> then) {
    const auto doubtful = doubtful_among(node.queue(), targets);
    if (doubtful.empty())
        return then({}, nullptr);
    node.disk().require_usable();
    std::vector<Target> asked;
    asked.reserve(doubtful.size());
    for (const auto& [place, target] : doubtful)
        asked.push_back(target);
    node.history().find_elements(
        asked, most_revived,
        [=, &node](const HistoryWriter::Runs& runs, const std::exception_ptr& failure) {
            if (failure)
                return then({}, failure);
            std::set<Id> origins;
            for (size_t each = 0; each < asked.size(); ++each)
                origins.insert(origin_of(asked[each], runs[each]));
            node.disk().read_ended(origins, [=, &node](const QueueDisk::Ended& ended,
                                                       const std::exception_ptr& unread) {
                then(gather(node.queue(), doubtful, runs, ended), unread);
            });
        });
}

} // namespace corral
