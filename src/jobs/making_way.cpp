// The part of Dispatcher that passes the scheduler's orders on to running jobs.
#include "jobs/dispatcher.h"

#include <algorithm>
#include <csignal>

namespace corral::jobs {

/// The next pass gives again what cannot be done yet.
void Dispatcher::give_orders(const std::set<uid_t>& left_alone) {
    using enum Plan::Order::Kind;
    // The job that they would make way for may be about to be cancelled.
    const bool is_in_doubt = std::ranges::any_of(plan_.newcomers, [&](const Plan::Newcomer& each) {
        return left_alone.contains(each.running.uid);
    });
    for (const Plan::Order& order : std::exchange(plan_.orders, {})) {
        const Entry* entry = find_running(order.job);
        if (!entry || (is_in_doubt && (order.kind == Evict || order.kind == Park)))
            continue;
        if (order.kind == Evict)
            evict(*entry, entry->can_requeue(), "it was preempted " + order.cause, order.grace);
        else
            set_aside(*entry, order);
    }
    for (const auto& [job, wanted_by] : std::exchange(plan_.reclaims, {}))
        if (const Entry* entry = find_running(job);
            entry && !left_alone.contains(queue_.find(wanted_by)->uid))
            reclaim(*entry, wanted_by);
    for (const Plan::Resize& order : std::exchange(plan_.resizes, {}))
        if (const Entry* entry = find_running(order.job))
            resize(*entry, order);
    for (const auto& [job, planned] : std::exchange(plan_.slots, {}))
        set_slots(job, planned);
}

const Entry* Dispatcher::find_running(const Id& job) const {
    const Entry* entry = queue_.find(job);
    return entry && entry->run && entry->stage() == life::Stage::Running ? entry : nullptr;
}

void Dispatcher::evict(const Entry& entry, bool reruns, std::string reason, Usec grace) {
    lives_.note(entry, "preempted");
    lives_.end(entry, reruns ? life::Event::Requeue : life::Event::Cancel,
               {{.state = reruns ? State::Requeued : State::Cancelled,
                 .reason = std::move(reason),
                 .grace = grace},
                {},
                lives_.now.wall});
}

void Dispatcher::reclaim(const Entry& entry, const Id& wanted_by) {
    const UserLimits* limits = node_.limits_of(entry.uid);
    const auto idle =
        std::chrono::floor<std::chrono::seconds>(lives_.now.wall - entry.run->idle_since.value());
    evict(entry, entry.can_requeue() && (!limits || limits->idle_gpu_action != IdleAction::Cancel),
          format("its GPUs had been idle for {}, and {} waited for one", format_duration(idle),
                 wanted_by.title()),
          node_.config().partition_of(entry.run->grant->partition).grace);
}

void Dispatcher::resize(const Entry& entry, const Plan::Resize& order) {
    using enum Plan::Resize::Kind;
    const std::shared_ptr<const Grant> before = entry.run->grant;
    // Whatever brings its next run about, that starts with as much.
    if (order.kind != End)
        queue_.change(entry.id, [&](Entry& changed) {
            Demand larger = *changed.demand;
            larger.resources.memory = order.limit;
            changed.demand = queue_.share(larger);
        });
    if (order.kind == Grow) {
        const auto grown = std::make_shared<Grant>(*before);
        grown->memory = order.limit;
        grown->memory_steps.push_back({lives_.now.wall, order.limit});
        if (plan_.promise && plan_.promise->blockers.erase(before) > 0)
            plan_.promise->blockers.insert(grown);
        queue_.annotate(entry.id, [&](Entry& changed) { changed.run->grant = grown; });
        return lives_.emit(Admit{entry.id, grown});
    }
    const std::string reason =
        format("it needed more memory than its {}, and {}", *before->memory, order.obstacle);
    const Cause cause =
        order.kind == End
            ? Cause{State::OutOfMemory, reason, {}, {{}, SIGKILL}}
            : Cause{State::Requeued, format("{}; its next run gets {}", reason, order.limit)};
    lives_.end(entry, order.kind == End ? life::Event::Cancel : life::Event::Requeue,
               {cause, {}, lives_.now.wall});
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
    lives_.note(entry, order.kind == GoOn   ? "resumed, since its resources are free again,"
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
