#include "scheduler/pool.h"

#include "base/error_code.h"
#include "base/text.h"
#include "job/memory_need.h"
#include "scheduler/cpu_choice.h"

#include <algorithm>

namespace corral {
namespace {

/// Where a limit that grows starts, if nothing is known of the job.
constexpr Bytes usual_first_limit = gibibyte;

std::string describe_amount(std::string_view of, int64_t count) {
    return of == kind::memory
               ? format("{}", Bytes(count))
               : std::to_string(of == kind::gpu_parts ? count / parts_of_gpu : count);
}

void require_controller(bool lacking, const char* limit, const char* controller) {
    if (lacking)
        fail(ErrorKind::Unsupported,
             "cannot set {}: the {} controller is not enabled for corral.slice (run \"corral "
             "doctor\")",
             limit, controller);
}

} // namespace

std::vector<Gpu> Hardware::every_gpu() const {
    std::vector<Gpu> all = gpus;
    all.insert(all.end(), withheld_gpus.begin(), withheld_gpus.end());
    return all;
}

void require_controllers(const Hardware& hardware, const Resources& asked) {
    require_controller((asked.memory || asked.memory_grows) && !hardware.limits_memory, "--mem",
                       "memory");
    require_controller(asked.memory_per_cpu && !hardware.limits_memory, "--mem-per-cpu", "memory");
    require_controller(asked.swap && !hardware.limits_memory, "--swap", "memory");
    require_controller(asked.pids && !hardware.limits_pids, "--pids", "pids");
}

std::string describe(const Cap& cap) {
    if (cap.setting.empty())
        return format("at most {} run at once", cap.most);
    return format("{}={}{}{}", cap.setting, describe_amount(cap.kind, cap.most),
                  cap.scope.second.empty() ? "" : " in ", cap.scope.second);
}

Pool::Pool(const Hardware& hardware, const NodeConfig& config)
    : hardware_(&hardware), config_(&config),
      usable_(hardware.topology.cpus - config.reserved_cpus), free_(usable_),
      gpus_(hardware.gpus, hardware.gpu_outsiders), total_(config.licenses) {
    const Bytes memory = hardware.topology.memory() - hardware.reserved_memory;
    add_to(total_, kind::memory, std::max<int64_t>(memory.count(), 0));
    add_to(total_, kind::cpus, usable_.count());
    add_to(total_, kind::gpus, std::ssize(hardware.gpus));
    left_ = total_;
}

const Partition& Pool::partition_of(const Claimant& job) const {
    return config_->partition_of(job.demand.partition);
}

void Pool::each_counted(const Grant& grant, Bytes in_use, auto&& visit) const {
    // A job may ask for the reserve too. It then has all the memory that jobs can have.
    visit(kind::memory,
          std::min(std::max(memory_of(grant), in_use).count(), amount_of(total_, kind::memory)));
    for (const Amount& each : grant.counted)
        if (std::ranges::count(total_, each.kind, &Amount::kind) > 0)
            visit(each.kind, each.count);
}

void Pool::each_amount(const Grant& grant, Bytes in_use, bool is_slot, auto&& visit) const {
    visit(kind::jobs, is_slot ? 0 : 1);
    visit(kind::cpus, grant.charged_cpus);
    visit(kind::gpu_parts, grant.gpu_parts());
    each_counted(grant, in_use, visit);
}

int64_t Pool::amount_held(const Holding& job, std::string_view of) const {
    if (of == kind::cpus)
        return job.grant->held.count();
    if (of == kind::gpus)
        return std::ssize(job.grant->gpu_memory ? distinct(job.grant->gpus) : job.grant->gpus);
    int64_t held = 0;
    each_amount(*job.grant, job.memory_in_use, job.is_slot,
                [&](std::string_view each, int64_t count) { held += each == of ? count : 0; });
    return held;
}

void Pool::count(const Holding& job, int sign) {
    const auto add = [&](Amounts& sums, int64_t factor) {
        each_amount(*job.grant, job.memory_in_use, job.is_slot,
                    [&](std::string_view of, int64_t count) {
                        if (count != 0)
                            add_to(sums, of, factor * count);
                    });
    };
    add(left_, -sign);
    add(held_[{job.uid, {}}], sign);
    if (const std::string& name = config_->partition_of(job.grant->partition).name; !name.empty())
        for (const uid_t whose : {job.uid, Cap::everyone})
            add(held_[{whose, name}], sign);
}

void Pool::hold(const Holding& job) {
    held_twice_ = held_twice_ | (job.grant->held - free_);
    free_ = free_ - job.grant->held;
    in_use_ = in_use_ | job.grant->cpus;
    gpus_.hold(*job.grant);
    count(job, 1);
}

void Pool::release(const Holding& job) {
    free_ = free_ | ((job.grant->held & usable_) - held_twice_);
    held_twice_ = held_twice_ - job.grant->held;
    gpus_.release(*job.grant);
    count(job, -1);
}

/// For those that would be idle beside the job. A job that takes no more than is kept for its own
/// GPUs leaves the others no worse off.
int Pool::cpus_kept_for_gpus(const Claimant& job) const {
    const int each = config_->cpus_per_gpu;
    const int gpus = job.demand.resources.gpus.value_or(0);
    if (each == 0 || job.demand.resources.cpu_count() <= each * gpus ||
        partition_of(job).preemptible)
        return 0;
    return each * std::max(gpus_.free_count() - gpus, 0);
}

/// Gives what it lacks, or nothing.
std::string Pool::place_cpus(const Claimant& job, const CpuSet& free, const CpuSet& near,
                             Grant& grant) const {
    const Topology& topology = hardware_->topology;
    const Resources& asked = job.demand.resources;
    std::optional<CpuChoice> choice;
    int kept = 0;
    if (asked.exclusive) {
        if (free != usable_)
            return "the whole node";
        choice = {usable_threads(topology, asked, usable_), usable_};
    } else if (asked.overcommit && !asked.least_cpus) {
        // Under a cap it may use only as many CPUs as it is charged for, though it holds none.
        const std::optional<int64_t> cap = lowest_cap(job, kind::cpus);
        const CpuSet everywhere = usable_threads(topology, asked, usable_);
        const int count = std::min({asked.cpu_count(), everywhere.count(),
                                    static_cast<int>(cap.value_or(CpuSet::capacity))});
        choice = cap ? choose_cpus(topology, asked, count, usable_, usable_, free - in_use_)
                     : CpuChoice{everywhere, {}};
        if (choice) {
            choice->held = {};
            grant.charged_cpus = cap ? choice->cpus.count() : count;
        }
    } else {
        choice = choose_cpus(topology, asked, asked.cpu_count(), usable_, free, near);
        kept = std::min(cpus_kept_for_gpus(job), free_.count());
    }
    if (!choice || choice->held.count() > free_.count() - kept)
        return format("{} ({} free{})", count_of(static_cast<size_t>(asked.cpu_count()), "CPU"),
                      free.count() - kept,
                      kept > 0 ? format("; CPUsPerGPU= keeps {} for idle GPUs", kept) : "");
    grant.cpus = choice->cpus;
    grant.held = choice->held;
    grant.charged_cpus = std::max(grant.charged_cpus, grant.held.count());
    return {};
}

void Pool::set_limits(const Claimant& job, Grant& grant) const {
    const Resources& asked = job.demand.resources;
    const Partition& partition = partition_of(job);
    const JobLimits limits(job.limits, partition);
    const Bytes everything = Bytes(amount_of(total_, kind::memory));
    const int cpus = asked.overcommit ? grant.charged_cpus : grant.cpus.count();
    grant.memory = memory_asked(asked, cpus, everything);
    if (!grant.memory && limits.default_memory_per_cpu)
        grant.memory = std::min(*limits.default_memory_per_cpu * cpus, everything);
    // A first limit is only a guess, and so never a reason to refuse the job.
    if (asked.memory_grows)
        grant.memory =
            std::min(grant.memory.value_or(std::min(
                         usual_first_limit, round_memory_up(Bytes(everything.count() / 8)))),
                     most_memory(job));
    // A job without a limit would get round the cap.
    if (const auto cap = grant.memory ? std::nullopt : lowest_cap(job, kind::memory))
        grant.memory = std::min(
            {mebibyte * std::max<int64_t>((everything.count() >> 20) * cpus / usable_.count(), 1),
             Bytes(*cap), everything});
    if (!hardware_->limits_memory)
        grant.memory_reserved = std::exchange(grant.memory, std::nullopt);
    else if (asked.memory_grows) // Its time is set when the job starts.
        grant.memory_steps = {{0us, *grant.memory}};
    grant.counted = job.demand.counted;
    grant.swap = asked.swap;
    grant.pids = asked.pids.value_or(limits.max_pids.value_or(hardware_->default_pids));
    grant.partition = job.demand.partition;
    grant.precedence = partition.preemptible ? Precedence::Scavenger : Precedence::Ordinary;
    grant.reservation = partition.preemptible ? 0 : job.demand.reservation;
}

Verdict Pool::place(const Claimant& job, const Avoided& avoided) const {
    const Resources& asked = job.demand.resources;
    const CpuSet free = free_ - avoided.cpus;
    const GpuBook::Wish wish{asked, partition_of(job).preemptible ? 0 : job.demand.reservation,
                             avoided.gpus};
    std::optional<std::vector<Gpu>> gpus = gpus_.choose(wish, free);
    if (!gpus)
        return {{}, gpus_.describe_lack(wish)};
    Grant grant;
    grant.gpus = std::move(*gpus);
    grant.gpu_memory = asked.gpu_memory;
    CpuSet near;
    for (const Gpu& gpu : grant.gpus)
        near = near | gpu.near_cpus;
    if (std::string cpus = place_cpus(job, free, near, grant); !cpus.empty())
        return {{}, std::move(cpus)};
    set_limits(job, grant);
    std::string lacking;
    each_counted(grant, {}, [&](std::string_view of, int64_t count) {
        if (const int64_t left = std::max<int64_t>(amount_of(left_, of), 0); count > left)
            lacking = format("{} ({} free)", describe(Amount{std::string(of), count}),
                             describe_amount(of, left));
    });
    if (!lacking.empty())
        return {{}, std::move(lacking)};
    for (const auto* list : {&hardware_->gpus, &hardware_->withheld_gpus})
        for (const Gpu& gpu : *list)
            if (std::ranges::count(grant.gpus, gpu) == 0)
                grant.denied_devices.push_back(gpu.nodes.at(0).path);
    return {std::move(grant)};
}

bool Pool::has_room(const Grant& grant) const {
    bool has_all = grant.held.within(free_) && gpus_.has_room(grant);
    each_counted(grant, {}, [&](std::string_view of, int64_t count) {
        has_all = has_all && (count == 0 || count <= amount_of(left_, of));
    });
    return has_all;
}

std::vector<Cap> Pool::caps_of(const Claimant& job) const {
    const Partition& partition = partition_of(job);
    std::vector<Cap> caps;
    const auto add = [&](Cap::Scope scope, std::string_view of, std::optional<int64_t> most,
                         std::string_view setting) {
        // A scavenger runs beyond its user's caps, but a cap of 0 is a ban.
        if (most && !(partition.preemptible && scope.second.empty() && most > 0))
            caps.push_back(
                {scope, of, *most * (of == kind::gpu_parts ? parts_of_gpu : 1), setting});
    };
    const auto add_for_user = [&](const UserLimits& limits, std::string_view name) {
        add({job.uid, name}, kind::cpus, limits.max_cpus, "MaxCPUsPerUser");
        add({job.uid, name}, kind::gpu_parts, limits.max_gpus, "MaxGPUsPerUser");
        if (limits.max_memory)
            add({job.uid, name}, kind::memory, limits.max_memory->count(), "MaxMemPerUser");
        add({job.uid, name}, kind::jobs, limits.max_jobs, "MaxJobsPerUser");
    };
    add_for_user(job.limits, {});
    add_for_user(partition.limits, partition.name);
    add({Cap::everyone, partition.name}, kind::cpus, partition.max_cpus, "MaxCPUs");
    add({Cap::everyone, partition.name}, kind::gpu_parts, partition.max_gpus, "MaxGPUs");
    return caps;
}

std::optional<int64_t> Pool::lowest_cap(const Claimant& job, std::string_view of) const {
    std::optional<int64_t> lowest;
    for (const Cap& cap : caps_of(job))
        if (cap.kind == of)
            lowest = std::min(lowest.value_or(cap.most), cap.most);
    return lowest;
}

Bytes Pool::most_memory(const Claimant& job) const {
    const int64_t all = amount_of(total_, kind::memory);
    return Bytes(std::min(all, lowest_cap(job, kind::memory).value_or(all)));
}

std::optional<Cap> Pool::over_cap(const Claimant& job, const Grant& grant, bool is_slot) const {
    std::optional<Cap> exceeded;
    const auto look_at = [&](const Cap& cap) {
        const auto held = held_.find(cap.scope);
        const int64_t before = held == held_.end() ? 0 : amount_of(held->second, cap.kind);
        each_amount(grant, {}, is_slot, [&](std::string_view of, int64_t count) {
            if (!exceeded && of == cap.kind && count > 0 && before + count > cap.most)
                exceeded = cap;
        });
    };
    std::ranges::for_each(caps_of(job), look_at);
    look_at({{job.uid, {}}, kind::jobs, most_jobs_per_user, {}});
    return exceeded;
}

bool Pool::is_hindered(const Claimant& job, const Grant& smallest, const Holding& other) const {
    Pool after = *this;
    after.hold(other);
    bool short_of_one = false;
    each_counted(smallest, {}, [&](std::string_view of, int64_t count) {
        const int64_t left = amount_of(after.left_, of);
        short_of_one = short_of_one || (count > 0 && count > left && left < amount_of(left_, of));
    });
    Grant unused;
    const Resources& asked = job.demand.resources;
    // A share on a card that the job would not get anyway is in nobody's way.
    const bool takes_gpus = other.grant->gpu_memory
                                ? meet(other.grant->gpus, gpus_.nearest_to(asked))
                                : !other.grant->gpus.empty();
    const std::optional<Cap> cap = after.over_cap(job, smallest);
    return short_of_one ||
           (!other.grant->held.empty() &&
            !after.place_cpus(job, after.free_, {}, unused).empty()) ||
           (takes_gpus && !after.gpus_.choose({asked, smallest.reservation})) ||
           (cap && (other.uid == job.uid ||
                    (cap->scope.first == Cap::everyone &&
                     &config_->partition_of(other.grant->partition) == &partition_of(job))));
}

void Pool::require_gpus(const Resources& asked) const {
    if (asked.gpus.value_or(0) == 0)
        return;
    const std::vector<Gpu> named = gpus_of_type(hardware_->gpus, asked.gpu_type);
    const ErrorCode code = hardware_->gpus.empty() ? ErrorCode::NoGpus : ErrorCode::TooManyGpus;
    if (asked.gpu_memory) {
        std::optional<Bytes> largest;
        for (const Gpu& gpu : named)
            largest = std::max(largest, gpu.shareable);
        if (!largest)
            fail(ErrorKind::LimitExceeded, code,
                 "cannot set --gpu-mem: the node has no GPU that can be shared{}",
                 named.empty() ? "" : " (ask for a whole one with --gpus)");
        if (asked.gpu_memory > largest)
            fail(ErrorKind::LimitExceeded, code, "--gpu-mem {} is more than the {} of one GPU",
                 *asked.gpu_memory, *largest);
    } else if (asked.gpus > std::ssize(hardware_->gpus)) {
        fail(ErrorKind::LimitExceeded, code, "--gpus {} is more than the node's {}", *asked.gpus,
             hardware_->gpus.size());
    } else if (asked.gpus > std::ssize(named)) {
        fail(ErrorKind::LimitExceeded, code, "--gpus {}:{} is more than the node's {} of that type",
             asked.gpu_type, *asked.gpus, named.size());
    }
    if (!hardware_->denies_devices &&
        (asked.gpu_memory ? 1 : *asked.gpus) < std::ssize(hardware_->every_gpu()))
        fail(ErrorKind::Unsupported,
             "cannot set {}: systemd cannot shut a job out of the other GPUs here (run "
             "\"corral doctor\")",
             asked.gpu_memory ? "--gpu-mem" : "--gpus");
}

void Pool::require_allowed(const Claimant& job) const {
    const Partition& partition = partition_of(job);
    if (const auto& allowed = partition.allowed_groups;
        !allowed.empty() && job.uid != 0 &&
        std::ranges::find_first_of(allowed, job.limits.groups) == allowed.end())
        fail(ErrorKind::LimitExceeded, ErrorCode::PartitionClosed,
             "the partition {} is only for members of {} (AllowGroups=)", partition.name,
             join(allowed, " or "));
    const JobLimits limits(job.limits, partition);
    Resources asked = job.demand.resources;
    if (job.demand.memory_if_enforceable)
        asked.forget_memory();
    require_controllers(*hardware_, asked);
    require_controller(limits.default_memory_per_cpu && !hardware_->limits_memory,
                       "DefaultMemPerCPU=", "memory");
    require_controller(limits.max_pids && !hardware_->limits_pids, "MaxPidsPerJob=", "pids");
    if (limits.max_time && !job.demand.time_lifted &&
        job.demand.time_limit.value_or(Usec::max()) > *limits.max_time)
        fail(ErrorKind::LimitExceeded, ErrorCode::TimeLimit,
             "--time may be {} at the most {} (MaxTimeSec=)", format_duration(*limits.max_time),
             partition.limits.max_time == limits.max_time ? "in the partition " + partition.name
                                                          : "on this node");
    require_cpus(hardware_->topology, asked, usable_, "the node");
    require_gpus(asked);
    if (const int most = limits.max_pids.value_or(hardware_->default_pids); asked.pids > most)
        fail(ErrorKind::LimitExceeded, ErrorCode::TooManyPids,
             "--pids {} is more than MaxPidsPerJob={}", *asked.pids, most);
}

Grant Pool::smallest_grant(const Claimant& job) const {
    require_allowed(job);
    Pool empty(*hardware_, *config_);
    empty.gpus_ = GpuBook(hardware_->gpus);
    const Bytes memory = hardware_->topology.memory();
    Verdict verdict = empty.place(job);
    if (!verdict.grant)
        fail(ErrorKind::LimitExceeded, ErrorCode::NeverFits, "even the empty node lacks {}",
             verdict.waits_for);
    if (memory_of(*verdict.grant) > memory)
        fail(ErrorKind::LimitExceeded, ErrorCode::TooMuchMemory,
             "this needs {} of memory and the node has only {}", memory_of(*verdict.grant), memory);
    if (const auto cap = empty.over_cap(job, *verdict.grant))
        fail(ErrorKind::LimitExceeded, ErrorCode::UserLimit, "this is more than {} may have: {}",
             cap->scope.first == Cap::everyone ? "its partition" : "one user", describe(*cap));
    if (!job.demand.resources.allocate)
        plan_binding(hardware_->topology, verdict.grant->cpus, job.demand.resources.binding());
    return std::move(*verdict.grant);
}

double Pool::share_of(const Holding& job) const {
    double largest = 0;
    each_amount(*job.grant, job.memory_in_use, false, [&](std::string_view of, int64_t count) {
        if (const int64_t all = of == kind::gpu_parts ? amount_of(total_, kind::gpus) * parts_of_gpu
                                                      : amount_of(total_, of);
            all > 0)
            largest = std::max(largest, static_cast<double>(count) / static_cast<double>(all));
    });
    return largest;
}

} // namespace corral
