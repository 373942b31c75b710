// A made-up lab that works on four GPUs of 80 GiB.
#pragma once

#include "simulation.h"

namespace corral {

inline std::vector<Gpu> large_gpus(int count) {
    std::vector<Gpu> gpus;
    for (int number = 0; number < count; ++number)
        gpus.emplace_back(gpu(number, "0-15")).shareable = gibibyte * 80;
    return gpus;
}

struct GpuLab {
    bool shares = false;
    bool reclaims = false;

    struct Job {
        SimulatedJob job;
        /// The part of its run that its owner wanted.
        Usec work;
    };

    /// Two jobs in five are notebooks, which work for up to 2 h on up to 16 GiB. Half of those are
    /// then forgotten, for up to a day. Two are small trainings, of up to 4 h on up to 32 GiB,
    /// which take half as long again in a share. One is a training of up to 8 h on one or two
    /// whole cards. The same seed gives the same jobs, however they are asked for.
    std::vector<Job> mix(size_t count, Usec mean_gap, unsigned seed) const {
        std::mt19937 random(seed);
        std::map<std::string, SharedDemand> demands;
        std::vector<Job> jobs;
        for (Usec time{}; jobs.size() < count;) {
            const int sort = between(random, 0, 4);
            const bool is_notebook = sort < 2;
            const bool is_large = sort == 4;
            Demand demand{tasks(1)};
            demand.resources.gpus = is_large ? between(random, 1, 2) : 1;
            const Bytes size = gibibyte * (is_notebook ? 4 : 8) * between(random, 1, 4);
            Usec work = 1min * between(random, 20, is_notebook ? 120 : is_large ? 480 : 240);
            const Usec forgotten = 1min * std::max(between(random, -1440, 1440), 0);
            if (shares && !is_large)
                demand.resources.gpu_memory = size;
            if (shares && !is_large && !is_notebook)
                work += work / 2;
            if (!is_notebook)
                demand.time_limit = 12h;
            SharedDemand& shared = demands[to_json(to_value(demand))];
            if (!shared)
                shared = std::make_shared<Demand>(demand);
            SimulatedJob job{static_cast<uid_t>(between(random, 0, simulated_users - 1)), shared,
                             is_notebook ? work + forgotten : work, time};
            job.can_requeue = !is_notebook;
            if (is_notebook && reclaims)
                job.idle_from = work + 2 * UserLimits().idle_gpu_time.value();
            jobs.push_back({job, work});
            time += Usec(static_cast<int64_t>(static_cast<double>(mean_gap.count()) *
                                              std::exponential_distribution()(random)));
        }
        return jobs;
    }

    struct Result {
        /// From a job's submission until its work is done.
        Usec mean_turnaround{};
        Usec all_done{};
        int reclaimed = 0;
    };

    Result run(size_t count, Usec mean_gap, unsigned seed) const {
        const std::vector<Job> jobs = mix(count, mean_gap, seed);
        std::vector<SimulatedJob> workload(jobs.size());
        std::ranges::transform(jobs, workload.begin(), &Job::job);
        Simulation node;
        node.hardware.gpus = large_gpus(4);
        node.run(workload, [](const std::vector<Id>&) {});
        Result result;
        for (size_t each = 0; each < jobs.size(); ++each) {
            const SimulatedJob& job = node.jobs[each];
            const Usec done = job.started.value() + jobs[each].work;
            result.mean_turnaround += (done - job.submitted) / std::ssize(jobs);
            result.all_done = std::max(result.all_done, done);
            result.reclaimed += job.evictions;
        }
        return result;
    }
};

} // namespace corral
