// A node that exists only as numbers, with jobs that come, run and end under the real scheduler.
#pragma once

#include "machines.h"
#include "scheduler/scheduler.h"

#include <algorithm>
#include <deque>

namespace corral {

struct SimulatedJob {
    uid_t uid = 1000;
    SharedDemand demand;
    Usec runs_for = 1h;
    Usec submitted{};
    int nice = 0;
    std::optional<Usec> started = {};
    /// What its owner tries halfway through its run.
    enum class Trick { None, Extend, LiftLimit, Suspend } trick = Trick::None;
    /// If an administrator has given it one.
    std::optional<int> tier = {};
    /// For a sweep.
    Usec command_takes = 1min;
    /// How long it takes to end once it is evicted, if its grace allows that.
    Usec dies_in = 10s;
    bool can_requeue = true;
    /// From when in its run its GPUs may be taken back.
    std::optional<Usec> idle_from = {};
    /// What it has, if its limit grows.
    Bytes needs = {};

    int evictions = 0;
    /// Of its run, and of its time limit, while it is frozen.
    Usec left{};
    std::optional<Usec> limit_left = {};
    std::optional<SlotGrants> slots = {};
    SlotUse slot_use = {};
    bool is_closing = false;
};

class Simulation {
public:
    Id submit(SimulatedJob job) {
        const Id id(static_cast<int64_t>(jobs.size()) + 1);
        job.submitted = now;
        jobs.push_back(std::move(job));
        offer(id);
        return id;
    }

    SimulatedJob& job(const Id& id) { return jobs.at(static_cast<size_t>(id.job_number() - 1)); }

    Situation situation() {
        Situation seen{hardware, config, [this](uid_t uid) { return &limits[uid]; }, lines};
        for (auto& [end, holding] : running) {
            const SimulatedJob& own = job(holding.job);
            holding.elapsed = own.runs_for - (holding.is_frozen() ? own.left : end - now);
            if (own.idle_from && holding.elapsed >= own.idle_from && !holding.is_ending)
                holding.idle = holding.elapsed - *own.idle_from;
            else
                holding.idle.reset();
            holding.memory_in_use = own.needs;
            if (!own.slots) {
                seen.running.push_back(holding);
                continue;
            }
            const RunningSweep& sweep = seen.sweeps.emplace_back(holding, *own.slots, own.slot_use);
            seen.running.push_back(sweep.rest);
            seen.running.insert(seen.running.end(), sweep.open.begin(), sweep.open.end());
        }
        seen.use = use;
        seen.now = now;
        seen.reservations = reservations;
        return seen;
    }

    void plan_drain(Usec at) {
        reservations.push_back({.name = {}, .start = at, .end = Usec::max(), .whole_node = true});
    }

    /// Gives the jobs that it starts.
    std::vector<Id> pass() {
        std::vector<Id> started;
        bool unchanged = false;
        std::erase_if(reservations, [this](const Reservation& each) { return each.end <= now; });
        do {
            Situation seen = situation();
            seen.unchanged = std::exchange(unchanged, true);
            const Plan before = std::exchange(plan, schedule(seen, plan));
            unchanged = plan.starts.empty();
            for (const auto& [id, holding] : plan.starts) {
                start(id, holding);
                started.push_back(id);
            }
            for (const Plan::Order& order : plan.orders)
                obey(order);
            for (const Plan::Reclaim& order : plan.reclaims)
                obey({Plan::Order::Kind::Evict, order.job, {}, 2min});
            for (const Plan::Resize& order : plan.resizes)
                resize(order);
            for (const auto& [id, planned] : plan.slots)
                set_slots(id, planned);
            if (on_plan)
                on_plan(before);
        } while (plan.unfinished || !plan.searches.empty());
        return started;
    }

    Usec next_end() const { return running.empty() ? Usec::max() : running.begin()->first; }
    Usec next_event() const {
        Usec next = std::min({next_end(), events_.empty() ? Usec::max() : events_.begin()->first,
                              plan.next_pass.value_or(Usec::max())});
        for (const Reservation& each : reservations)
            next = std::min(next, each.start > now ? each.start : each.end);
        return next;
    }

    /// It must not be after the next end.
    void advance_to(Usec time) {
        const Situation seen = situation();
        for (const Holding& each : seen.running)
            if (!each.is_frozen())
                cpu_seconds += to_seconds(time - now) * each.grant->held.count();
        use.advance(now = time, shares_held(seen));
        while (next_end() <= time) {
            const Holding ended = running.extract(running.begin()).mapped();
            if (ended.is_ending && ended.can_requeue)
                offer(ended.job);
        }
        while (!events_.empty() && events_.begin()->first <= now)
            events_.extract(events_.begin()).mapped()();
    }

    /// Submits each at its time, and goes on until none is left. Calls back after each pass.
    void run(const std::vector<SimulatedJob>& workload,
             const std::function<void(const std::vector<Id>&)>& passed) {
        for (auto next = workload.begin();;) {
            const Usec time =
                std::min(next_event(), next == workload.end() ? Usec::max() : next->submitted);
            if (time == Usec::max())
                return;
            advance_to(time);
            for (; next != workload.end() && next->submitted <= now; ++next)
                submit(*next);
            passed(pass());
        }
    }

    void at(Usec time, std::function<void()> event) { events_.emplace(time, std::move(event)); }
    auto find(const Id& id) {
        return std::ranges::find(running, id, [](const auto& each) { return each.second.job; });
    }

    Hardware hardware{two_sockets(), {gpu(0, "0-7"), gpu(1, "8-15"), gpu(2, "8-15")}};
    NodeConfig config;
    std::map<uid_t, UserLimits> limits;
    std::vector<Reservation> reservations;
    /// How much swap takes in a second. Without any, a job keeps the three quarters that it uses.
    Bytes swap_speed = mebibyte * 100;
    Usec now{};
    Lines lines;
    Plan plan;
    /// It gets the plan before.
    std::function<void(const Plan&)> on_plan;
    RecentUse use;
    std::deque<SimulatedJob> jobs;
    std::multimap<Usec, Holding> running; ///< By when each really ends.
    int tricks_played = 0;
    int tricks_refused = 0;
    /// The jobs whose promise their own user may have delayed, as anyone may.
    std::vector<Id> put_off;
    std::map<Plan::Order::Kind, int> orders_given;
    int slots_closed = 0;
    double cpu_seconds = 0;
    double cpu_seconds_lost = 0;

private:
    void offer(const Id& id) {
        const SimulatedJob& waiting = job(id);
        const int usual = waiting.demand->reservation != 0
                              ? tier::reserved
                              : tier::of(config.partition_of(waiting.demand->partition));
        lines.offer(waiting.uid, {waiting.tier.value_or(usual), 0, waiting.nice, id, false, id},
                    waiting.demand);
    }

    void start(const Id& id, Holding holding) {
        SimulatedJob& own = job(id);
        lines.withdraw(id);
        own.started = own.started.value_or(now);
        own.runs_for = std::min(own.runs_for, holding.end.value_or(Usec::max()) - now);
        holding.can_requeue = own.can_requeue;
        running.emplace(now + own.runs_for, holding);
        if (own.idle_from && own.idle_from < own.runs_for)
            at(now + *own.idle_from, [] {});
        if (own.trick != SimulatedJob::Trick::None && holding.end)
            at(now + own.runs_for / 2, [this, id] { try_trick(id); });
        if (!own.demand->resources.sweep)
            return;
        Grant step = *holding.grant;
        for (const int cpu : step.cpus.members())
            step.slots.push_back({{cpu}, {}});
        own.slots = SlotGrants::divide(hardware.topology, *holding.grant, step);
        own.slot_use.most = own.slot_use.wanted = step.cpus.count();
    }

    void obey(const Plan::Order& order) {
        using enum Plan::Order::Kind;
        ++orders_given[order.kind];
        auto moved = running.extract(find(order.job));
        Holding& holding = moved.mapped();
        SimulatedJob& own = job(order.job);
        Yielding& state = holding.yielding.value();
        if (order.kind == Evict) {
            ++own.evictions;
            cpu_seconds_lost += to_seconds(holding.elapsed) * holding.grant->held.count();
            holding.is_ending = true;
            moved.key() = now + std::min(own.dies_in, order.grace);
        } else if (order.kind == GoOn) {
            state = {.serial = state.serial + 1, .goal = {}, .had = {}, .resident = {}};
            moved.key() = now + own.left;
            holding.end = own.limit_left ? std::optional(now + *own.limit_left) : std::nullopt;
        } else if (!std::exchange(state.frozen, true)) {
            own.left = std::exchange(moved.key(), Usec::max()) - now;
            own.limit_left = holding.end ? std::optional(*holding.end - now) : std::nullopt;
            holding.end.reset();
        }
        if (order.kind == Park)
            park(holding, order);
        running.insert(std::move(moved));
    }

    void resize(const Plan::Resize& order) {
        Holding& holding = find(order.job)->second;
        SimulatedJob& own = job(order.job);
        Demand larger = *own.demand;
        larger.resources.memory = order.limit;
        own.demand = std::make_shared<Demand>(larger);
        if (order.kind == Plan::Resize::Kind::Grow) {
            Grant grown = *holding.grant;
            grown.memory = order.limit;
            holding.grant = std::make_shared<Grant>(grown);
            return;
        }
        holding.can_requeue = order.kind == Plan::Resize::Kind::Requeue;
        obey({Plan::Order::Kind::Evict, order.job, {}, 30s});
    }

    void park(Holding& holding, const Plan::Order& order) {
        Yielding& state = *holding.yielding;
        state.had = Bytes(memory_of(*holding.grant).count() / 4 * 3);
        state.goal = order.goal;
        state.parking = true;
        const int64_t has = state.resident.value_or(state.had).count();
        const int64_t written = std::clamp<int64_t>(has - order.goal.count(), 0,
                                                    swap_speed.count() * (order.grace / 1s));
        const Usec takes = 10ms + 1s * (written / std::max<int64_t>(swap_speed.count(), 1));
        at(now + std::min(takes, order.grace), [=, this, id = order.job, serial = ++state.serial] {
            if (const auto found = find(id);
                found != running.end() && found->second.yielding->serial == serial) {
                found->second.yielding->parking = false;
                found->second.yielding->resident = Bytes(has - written);
            }
        });
    }

    void set_slots(const Id& id, const Plan::Slots& planned) {
        SimulatedJob& sweep = job(id);
        const auto surplus = [this, id] {
            const SimulatedJob& own = job(id);
            return std::ssize(own.slots->slots) - std::ssize(own.slot_use.closed) -
                   own.slot_use.most;
        };
        sweep.slot_use.most = planned.most;
        for (const int slot : planned.reopened)
            std::erase(sweep.slot_use.closed, slot);
        if (surplus() <= 0 || std::exchange(sweep.is_closing, true))
            return;
        at(now + sweep.command_takes, [=, this] {
            std::vector<int>& closed = job(id).slot_use.closed;
            job(id).is_closing = false;
            for (int slot = 0; surplus() > 0; ++slot) {
                if (std::ranges::count(closed, slot) > 0)
                    continue;
                closed.push_back(slot);
                ++slots_closed;
            }
        });
    }

    /// Each moves the job's end. A suspension does so by an hour at the most.
    void try_trick(const Id& id) {
        const auto found = find(id);
        if (found == running.end())
            return;
        const SimulatedJob& owner = job(id);
        const auto end = owner.trick == SimulatedJob::Trick::LiftLimit
                             ? std::nullopt
                             : std::optional(found->second.end.value() + 1h);
        const bool is_own = plan.promise && job(plan.promise->job).uid == owner.uid;
        if (owner.trick == SimulatedJob::Trick::Suspend
                ? others_wait(plan, owner.uid)
                : !is_own && delays_promise(situation(), plan, id, end)) {
            ++tricks_refused;
            return;
        }
        ++tricks_played;
        if (is_own)
            put_off.push_back(plan.promise->job);
        auto moved = running.extract(found);
        moved.key() += 1h;
        moved.mapped().end = end;
        running.insert(std::move(moved));
    }

    std::multimap<Usec, std::function<void()>> events_;
};

#ifdef __OPTIMIZE__
inline constexpr size_t simulated_jobs = 100'000;
#else
inline constexpr size_t simulated_jobs =
    2'000; // As under the sanitizers, at a fiftieth of the speed.
#endif
inline constexpr int simulated_users = 8;
inline constexpr Usec longest_simulated_run = 4h;

inline int charged_cpus(const Resources& asked) {
    return asked.exclusive ? 16 : asked.cpu_count() * (asked.threads_per_core ? 2 : 1);
}

/// A lab's work on 16 CPUs, asking for that share of their time. User 0 submits bursts of up to 60
/// small jobs, user 1 wide ones, users 2 and 3 GPU jobs, and the rest a mix. A job runs for 10% to
/// 100% of its limit; one in 20 has none.
inline std::vector<SimulatedJob> lab_workload(size_t count, double load, unsigned seed) {
    std::mt19937 random(seed);
    std::map<std::string, SharedDemand> demands;
    std::vector<SimulatedJob> workload;
    for (Usec time{}; workload.size() < count;) {
        const auto uid = static_cast<uid_t>(between(random, 0, simulated_users - 1));
        Demand demand{tasks(uid == 0   ? 1
                            : uid == 1 ? 4 * between(random, 2, 4)
                                       : between(random, 1, 4))};
        Resources& asked = demand.resources;
        if (uid == 2 || uid == 3)
            asked.gpus = between(random, 1, 2);
        if (random() % 4 == 0)
            asked.memory = mebibyte * (256 << (random() % 3));
        if (uid > 3 && random() % 10 == 0)
            asked.threads_per_core = 1;
        asked.exclusive = uid == 1 && random() % 10 == 0;
        const Usec limit =
            std::array<Usec, 4>{10min, 30min, 1h, longest_simulated_run}[random() % 4];
        if (random() % 20 != 0)
            demand.time_limit = limit;
        SharedDemand& shared = demands[to_json(to_value(demand))];
        if (!shared)
            shared = std::make_shared<Demand>(demand);
        double cpu_seconds = 0;
        for (int left = uid == 0 ? between(random, 1, 60) : 1; left > 0 && workload.size() < count;
             --left) {
            workload.push_back({uid, shared, limit * between(random, 10, 100) / 100, time});
            cpu_seconds += to_seconds(workload.back().runs_for) * charged_cpus(asked);
        }
        time += Usec(static_cast<int64_t>(cpu_seconds / 16 / load *
                                          std::exponential_distribution()(random) * 1e6));
    }
    return workload;
}

/// Adds scavengers that ask for that share of the CPUs' time. One in ten wants a GPU, and half
/// want memory.
inline void add_scavengers(std::vector<SimulatedJob>& workload, double load, unsigned seed) {
    std::mt19937 random(seed);
    std::map<std::string, SharedDemand> demands;
    for (Usec time{}, end = workload.back().submitted; time < end;) {
        Demand demand{.resources = tasks(between(random, 1, 2)), .partition = scavenger_partition};
        if (random() % 10 == 0)
            demand.resources.gpus = 1;
        if (random() % 2 == 0)
            demand.resources.memory = mebibyte * (128 << (random() % 3));
        SharedDemand& shared = demands[to_json(to_value(demand))];
        if (!shared)
            shared = std::make_shared<Demand>(demand);
        SimulatedJob& job =
            workload.emplace_back(SimulatedJob{static_cast<uid_t>(between(random, 4, 7)), shared,
                                               1min * between(random, 30, 240), time});
        job.dies_in = 1s * between(random, 0, 200);
        time += Usec(static_cast<int64_t>(to_seconds(job.runs_for) * demand.resources.cpu_count() /
                                          16 / load * 1e6));
    }
    std::ranges::stable_sort(workload, {}, &SimulatedJob::submitted);
}

} // namespace corral
