// A node that exists only as numbers, with jobs that come, run and end under the real scheduler.
#pragma once

#include "machines.h"
#include "scheduler/scheduler.h"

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
};

class Simulation {
public:
    Id submit(SimulatedJob job) {
        const Id id(static_cast<int64_t>(jobs.size()) + 1);
        job.submitted = now;
        lines.offer(job.uid, {job.nice, id, false, id}, job.demand);
        jobs.push_back(std::move(job));
        return id;
    }

    SimulatedJob& job(const Id& id) { return jobs.at(static_cast<size_t>(id.job_number() - 1)); }

    Situation situation() {
        Situation seen{hardware, config, [this](uid_t uid) { return &limits[uid]; }, lines};
        for (const auto& [end, holding] : running)
            seen.running.push_back(holding);
        seen.use = use;
        seen.now = now;
        seen.closes_at = closes_at;
        return seen;
    }

    /// Gives the jobs that it starts.
    std::vector<Id> pass() {
        std::vector<Id> started;
        bool unchanged = false;
        do {
            Situation seen = situation();
            seen.unchanged = std::exchange(unchanged, true);
            plan = schedule(seen, plan);
            unchanged = plan.starts.empty();
            for (const auto& [id, holding] : plan.starts) {
                lines.withdraw(id);
                job(id).started = now;
                running.emplace(now + job(id).runs_for, holding);
                started.push_back(id);
                if (job(id).trick != SimulatedJob::Trick::None && holding.end)
                    tricks_.emplace(now + job(id).runs_for / 2, std::pair(id, holding.grant));
            }
        } while (plan.unfinished || !plan.searches.empty());
        return started;
    }

    Usec next_end() const { return running.empty() ? Usec::max() : running.begin()->first; }

    /// It must not be after the next end.
    void advance_to(Usec time) {
        use.advance(now = time, shares_held(situation()));
        running.erase(running.begin(), running.upper_bound(time));
    }

    /// Submits each at its time, and goes on until none is left. Calls back after each pass.
    void run(const std::vector<SimulatedJob>& workload,
             const std::function<void(const std::vector<Id>&)>& passed) {
        for (auto next = workload.begin(); next != workload.end() || !running.empty();) {
            advance_to(std::min({next_end(), next == workload.end() ? Usec::max() : next->submitted,
                                 tricks_.empty() ? Usec::max() : tricks_.begin()->first,
                                 plan.next_pass.value_or(Usec::max())}));
            while (!tricks_.empty() && tricks_.begin()->first <= now)
                try_trick(tricks_.extract(tricks_.begin()).mapped());
            for (; next != workload.end() && next->submitted <= now; ++next)
                submit(*next);
            passed(pass());
        }
    }

    Hardware hardware{two_sockets(), {gpu(0, "0-7"), gpu(1, "8-15"), gpu(2, "8-15")}};
    NodeConfig config;
    std::map<uid_t, UserLimits> limits;
    std::optional<Usec> closes_at;
    Usec now{};
    Lines lines;
    Plan plan;
    RecentUse use;
    std::vector<SimulatedJob> jobs;
    std::multimap<Usec, Holding> running; ///< By when each really ends.
    int tricks_played = 0;
    int tricks_refused = 0;
    /// The jobs whose reservation their own user may have delayed, as anyone may.
    std::vector<Id> put_off;

private:
    using Player = std::pair<Id, std::shared_ptr<const Grant>>;

    /// Each moves the job's end. A suspension does so by an hour at the most.
    void try_trick(const Player& player) {
        const auto found = std::ranges::find(running, player.second,
                                             [](const auto& each) { return each.second.grant; });
        if (found == running.end())
            return;
        const SimulatedJob& owner = job(player.first);
        const auto end = owner.trick == SimulatedJob::Trick::LiftLimit
                             ? std::nullopt
                             : std::optional(found->second.end.value() + 1h);
        const bool is_own = plan.reservation && job(plan.reservation->job).uid == owner.uid;
        if (owner.trick == SimulatedJob::Trick::Suspend
                ? others_wait(plan, owner.uid)
                : !is_own && delays_reservation(situation(), plan, *player.second, end)) {
            ++tricks_refused;
            return;
        }
        ++tricks_played;
        if (is_own)
            put_off.push_back(plan.reservation->job);
        auto moved = running.extract(found);
        moved.key() += 1h;
        moved.mapped().end = end;
        running.insert(std::move(moved));
    }

    std::multimap<Usec, Player> tricks_;
};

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

} // namespace corral
