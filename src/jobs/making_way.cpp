// The part of Dispatcher that passes the scheduler's orders on to running jobs.
#include "jobs/dispatcher.h"

#include <algorithm>

namespace corral::jobs {

/// The next pass gives again what cannot be done yet.
void Dispatcher::give_orders(const std::set<uid_t>& left_alone) {
    using enum Plan::Order::Kind;
    // The job that they would make way for may be about to be cancelled.
    const bool is_in_doubt = std::ranges::any_of(plan_.newcomers, [&](const Plan::Newcomer& each) {
        return left_alone.contains(each.running.uid);
    });
    for (const Plan::Order& order : std::exchange(plan_.orders, {})) {
        const Entry* entry = queue_.find(order.job);
        if (!entry || !entry->run || entry->stage() != life::Stage::Running ||
            (is_in_doubt && (order.kind == Evict || order.kind == Park)))
            continue;
        order.kind == Evict ? evict(*entry, order) : set_aside(*entry, order);
    }
    for (const auto& [job, planned] : std::exchange(plan_.slots, {}))
        set_slots(job, planned);
}

void Dispatcher::note(const Entry& entry, const char* deed) {
    News news = Lives::news(News::Kind::Controlled, entry);
    news.deed = deed;
    lives_.emit(std::move(news));
}

void Dispatcher::evict(const Entry& entry, const Plan::Order& order) {
    const bool reruns = entry.can_requeue();
    note(entry, "preempted");
    lives_.end(entry, reruns ? life::Event::Requeue : life::Event::Cancel,
               {{.state = reruns ? State::Requeued : State::Cancelled,
                 .reason = "it was preempted " + order.cause,
                 .grace = order.grace},
                {},
                lives_.now.wall});
}

void Dispatcher::set_aside(const Entry& entry, const Plan::Order& order) {
    using enum Plan::Order::Kind;
    message::StandAside told{entry.id, entry.run->yielding.value().serial + 1, order.kind != GoOn};
    if (order.kind == Park) {
        told.goal = order.goal;
        told.within = order.grace;
    }
    queue_.annotate(entry.id, [&](Entry& changed) {
        Yielding& state = *changed.run->yielding;
        // Until it is next looked at, a job without a limit has what it is about to take back.
        if (!told.frozen && !changed.run->grant->memory)
            changed.run->memory_in_use = std::max(changed.run->memory_in_use, state.had);
        if (!told.frozen)
            state = {};
        state.serial = told.serial;
        state.frozen = told.frozen;
        state.parking = told.goal.has_value();
        state.goal = told.goal;
    });
    note(entry, order.kind == GoOn   ? "resumed, since its resources are free again,"
                : order.kind == Park ? "frozen, to free its memory for other jobs,"
                                     : "frozen, to free its CPUs for other jobs,");
    lives_.emit(Tell{told});
}

void Dispatcher::set_slots(const Id& job, const Plan::Slots& planned) {
    const SlotUse& use = queue_.find(job)->run->slot_use;
    if (planned.most == use.most && planned.reopened.empty())
        return;
    queue_.annotate(job, [&](Entry& changed) {
        SlotUse& ordered = changed.run->slot_use;
        ++ordered.serial;
        ordered.most = planned.most;
        for (const int slot : planned.reopened)
            std::erase(ordered.closed, slot);
    });
    lives_.emit(Tell{message::UseSlots{job.step(0), use.serial, use.most, planned.reopened}});
}

} // namespace corral::jobs
