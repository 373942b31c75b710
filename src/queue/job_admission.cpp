#include "base/error.h"
#include "base/text.h"
#include "queue/admission.h"
#include "queue/cpu_choice.h"

#include <algorithm>

namespace corral {
namespace {

/// `count` GPUs, side by side if can be, and where there are free CPUs beside them.
std::vector<Gpu> choose_gpus(std::vector<Gpu> free, size_t count, const CpuSet& free_cpus,
                             int cpus) {
    std::map<std::string, size_t> group_size;
    for (const Gpu& gpu : free)
        ++group_size[gpu.near_cpus.text()];
    const auto rank = [&](const Gpu& gpu) {
        const size_t size = group_size[gpu.near_cpus.text()];
        const bool crowded = (gpu.near_cpus & free_cpus).count() < cpus;
        return std::tuple(size < count, crowded, size < count ? count - size : size,
                          gpu.near_cpus.words());
    };
    const std::vector<Gpu> in_order = free;
    std::stable_sort(free.begin(), free.end(),
                     [&](const Gpu& a, const Gpu& b) { return rank(a) < rank(b); });
    std::vector<Gpu> chosen;
    const auto end = free.begin() + static_cast<ptrdiff_t>(count);
    std::copy_if(in_order.begin(), in_order.end(), std::back_inserter(chosen),
                 [&](const Gpu& gpu) { return std::find(free.begin(), end, gpu) != end; });
    return chosen;
}

} // namespace

JobAdmission::JobAdmission(const Hardware& hardware, const NodeConfig& config)
    : hardware_(hardware), config_(config), usable_(hardware.topology.cpus - config.reserved_cpus),
      free_(usable_), free_gpus_(hardware.gpus), free_memory_(hardware.topology.memory()) {}

void JobAdmission::hold(uid_t user, const Grant& grant) {
    free_ = free_ - grant.held;
    in_use_ = in_use_ | grant.cpus;
    for (const Gpu& gpu : grant.gpus)
        std::erase(free_gpus_, gpu);
    free_memory_ = free_memory_ - grant.memory.value_or(Bytes(0));
    shares_[user].cpus += grant.charged_cpus;
    shares_[user].gpus += static_cast<int>(grant.gpus.size());
}

Verdict JobAdmission::place(const Resources& asked, const CpuSet& free,
                            const std::vector<Gpu>& free_gpus) const {
    const Topology& topology = hardware_.topology;
    const auto gpu_count = static_cast<size_t>(asked.gpus.value_or(0));
    if (gpu_count > free_gpus.size())
        return {{}, format("{} ({} free)", count_of(gpu_count, "GPU"), free_gpus.size())};
    Grant grant;
    grant.gpus = choose_gpus(free_gpus, gpu_count, free, asked.cpu_count());
    CpuSet near;
    for (const Gpu& gpu : hardware_.gpus) {
        if (std::find(grant.gpus.begin(), grant.gpus.end(), gpu) != grant.gpus.end())
            near = near | gpu.near_cpus;
        else
            grant.denied_devices.push_back(gpu.nodes.at(0).path);
    }

    const CpuSet everywhere = usable_threads(topology, asked, usable_);
    if (asked.exclusive) {
        if (free != usable_)
            return {{}, "the whole node"};
        grant.cpus = everywhere;
        grant.held = usable_;
    } else if (asked.overcommit) {
        // Under a cap it may use only as many CPUs as it is charged for, though it holds none.
        grant.charged_cpus = std::min({asked.cpu_count(), everywhere.count(),
                                       config_.max_cpus_per_user.value_or(CpuSet::capacity)});
        grant.cpus = config_.max_cpus_per_user ? choose_cpus(topology, asked, grant.charged_cpus,
                                                             usable_, usable_, free - in_use_)
                                                     .value()
                                                     .cpus
                                               : everywhere;
        if (config_.max_cpus_per_user)
            grant.charged_cpus = grant.cpus.count();
    } else if (const auto choice =
                   choose_cpus(topology, asked, asked.cpu_count(), usable_, free, near)) {
        grant.cpus = choice->cpus;
        grant.held = choice->held;
    } else {
        return {{},
                format("{} ({} free)", count_of(static_cast<size_t>(asked.cpu_count()), "CPU"),
                       free.count())};
    }
    grant.charged_cpus = std::max(grant.charged_cpus, grant.held.count());

    const int cpus = asked.overcommit ? grant.charged_cpus : grant.cpus.count();
    grant.memory = memory_asked(asked, cpus, topology.memory());
    if (!grant.memory && config_.default_memory_per_cpu)
        grant.memory = std::min(*config_.default_memory_per_cpu * cpus, topology.memory());
    grant.swap = asked.swap;
    grant.pids = asked.pids.value_or(config_.max_pids_per_job.value_or(hardware_.default_pids));
    return {grant};
}

std::string JobAdmission::over_cap(const Share& share, const Grant& grant) const {
    if (const auto cap = config_.max_cpus_per_user; cap && share.cpus + grant.charged_cpus > cap)
        return format("MaxCPUsPerUser={}", *cap);
    const int gpus = static_cast<int>(grant.gpus.size());
    if (const auto cap = config_.max_gpus_per_user; cap && gpus > 0 && share.gpus + gpus > cap)
        return format("MaxGPUsPerUser={}", *cap);
    return {};
}

/// What the job would get on an empty node.
Grant JobAdmission::smallest_grant(const Resources& asked) const {
    const auto refuse = [](const std::string& why) { fail(ErrorKind::LimitExceeded, "{}", why); };
    require_cpus(hardware_.topology, asked, usable_, "the node");
    if (asked.gpus > static_cast<int>(hardware_.gpus.size()))
        refuse(format("--gpus {} is more than the node's {}", *asked.gpus, hardware_.gpus.size()));
    if (const int most = config_.max_pids_per_job.value_or(hardware_.default_pids);
        asked.pids > most)
        refuse(format("--pids {} is more than MaxPidsPerJob={}", *asked.pids, most));
    Grant grant = place(asked, usable_, hardware_.gpus).grant.value();
    if (grant.memory > hardware_.topology.memory())
        refuse(format("this needs {} of memory and the node has only {}", *grant.memory,
                      hardware_.topology.memory()));
    if (const std::string cap = over_cap({}, grant); !cap.empty())
        refuse("this is more than one user may have: " + cap);
    if (!asked.allocate)
        plan_binding(hardware_.topology, grant.cpus, asked.binding());
    return grant;
}

Verdict JobAdmission::consider(const Status& job) {
    const Grant smallest = smallest_grant(job.resources);
    Share& share = shares_[job.record.uid];
    const bool reserves = !smallest.held.empty() || !smallest.gpus.empty() || smallest.memory;

    // Waiting for one's own cap holds up only one's own later jobs.
    if (share.waiting && (reserves || config_.max_cpus_per_user))
        return {{}, "your earlier " + share.waiting->title()};
    const auto wait_for_cap = [&](const std::string& cap) {
        share.waiting = job.id();
        return Verdict{{}, format("your other jobs to end ({})", cap)};
    };
    if (const std::string cap = over_cap(share, smallest); !cap.empty())
        return wait_for_cap(cap);
    if (reserves && !blocked_by_.empty())
        return {{}, blocked_by_};

    Verdict verdict = place(job.resources, free_, free_gpus_);
    if (verdict.grant && verdict.grant->memory > std::max(free_memory_, Bytes(0)))
        verdict = {{}, format("{} of memory ({} free)", *verdict.grant->memory, free_memory_)};
    if (!verdict.grant) {
        blocked_by_ = "its turn, after " + job.id().title();
        return verdict;
    }
    if (const std::string cap = over_cap(share, *verdict.grant); !cap.empty())
        return wait_for_cap(cap);
    hold(job.record.uid, *verdict.grant);
    return verdict;
}

} // namespace corral
