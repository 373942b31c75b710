#include "cli/history/search.h"

#include "base/fields.h"
#include "base/text.h"
#include "cli/describe.h"
#include "job/status.h"

#include <algorithm>
#include <deque>
#include <map>

namespace corral::cli {

void Search::set_states(const std::string& list) {
    const std::map<std::string, std::string> slurm_names{
        {"cd", "completed"}, {"f", "failed"},          {"ca", "cancelled"},
        {"to", "timeout"},   {"oom", "out-of-memory"}, {"out_of_memory", "out-of-memory"},
        {"nf", "lost"},      {"node_fail", "lost"},    {"pd", "pending"},
        {"r", "running"},    {"s", "suspended"},       {"cg", "completing"},
        {"rq", "requeued"}};
    for (std::string name : split(lowercase(list), ',')) {
        name = slurm_names.contains(name) ? slurm_names.at(name) : name;
        if (find_enum<Phase>(name))
            phases.push_back(name);
        else
            query.states.push_back(parse_enum<State>(name));
    }
    ended = !query.states.empty();
    alive = !phases.empty();
}

std::string Search::run(NodeClient& node, const NodeClient::EachView& each) const {
    // Asked first: what ends in between is then found twice, rather than not at all.
    std::deque<View> running;
    const bool wants_waiting = phases.empty() || std::ranges::count(phases, "pending") > 0;
    const NodeClient::Filter filter{query.ids.size() == 1 ? std::optional(query.ids[0].job())
                                                          : std::nullopt,
                                    false, wants_waiting, brief};
    std::vector<View> listed = alive ? node.list(filter) : std::vector<View>();
    std::ranges::sort(listed, {}, [](const View& view) { return view.record.id; });
    for (View& view : listed) {
        const Record& record = view.record;
        const std::string user = owner_of(view);
        const bool hidden = record.command.empty();
        if ((!hidden || query.others_usage) &&
            (phases.empty() || std::count(phases.begin(), phases.end(), view.state) > 0) &&
            query.matches({record.id,
                           record.uid,
                           user,
                           record.name,
                           {},
                           record.start.value_or(record.submitted),
                           Usec::max(),
                           record.slurm_job_id.value_or(""),
                           record.array_job ? std::optional(record.array_job->step(0).command(
                                                  record.array_index.value_or(0)))
                                            : std::nullopt,
                           record.slurm.leader().value_or("")}))
            running.push_back(std::move(view));
    }
    std::string cursor;
    if (ended) {
        cursor = node.read_history(changed_from_default(query), brief, [&](Value json) {
            // How it ended is private then, and only that it has ended matters.
            if (json["state"].is_null())
                json.set("state", "completed");
            View view(std::move(json));
            const auto run_of = [](const View& some) {
                return std::pair(some.record.id, some.record.restarts);
            };
            for (; !running.empty() && run_of(running.front()) <= run_of(view); running.pop_front())
                if (run_of(running.front()) != run_of(view))
                    each(std::move(running.front()));
            each(std::move(view));
        });
    }
    for (View& view : running)
        each(std::move(view));
    return cursor;
}

void Search::run_for(const std::set<Id>& ids, NodeClient& node,
                     const NodeClient::EachView& each) const {
    constexpr size_t ids_a_query = 500; // The history takes no more than 1000.
    for (auto id = ids.begin(); id != ids.end();) {
        Search some = *this;
        some.query.ids.clear();
        while (id != ids.end() && some.query.ids.size() < ids_a_query)
            some.query.ids.push_back(*id++);
        some.run(node, each);
    }
}

} // namespace corral::cli
