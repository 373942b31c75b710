#include "keeper/step/usage_probe.h"

#include "base/format.h"
#include "job/imposed_limits.h"
#include "job/live_samples.h"

#include <algorithm>
#include <csignal>
#include <tuple>

namespace corral {
namespace {

/// Sampling misses a spike, but the kernel's peak does not. Take from the peak the cache that is
/// still there; since cache that has gone cannot be seen, cap it by what the tasks had resident.
std::optional<Bytes> estimate_anonymous_peak(const Record& record, const MemoryUse& at_end) {
    if (!record.usage.memory_peak || !record.max_task_rss)
        return std::nullopt;
    Bytes resident;
    for (const TaskRecord& task : record.tasks)
        resident = resident + task.max_rss.value_or(Bytes(0));
    const Bytes without_cache = std::max(*record.usage.memory_peak - at_end.other, Bytes(0));
    return std::max(at_end.anonymous,
                    std::min(without_cache, std::max(resident, *record.max_task_rss)));
}

std::vector<std::string> addresses_of(const std::vector<Gpu>& gpus) {
    std::vector<std::string> addresses(gpus.size());
    std::ranges::transform(gpus, addresses.begin(), &Gpu::pci_address);
    return addresses;
}

} // namespace

energy::Account open_energy_account(const Paths& paths, const Record& record, const Grant& grant,
                                    const std::string& cgroup) {
    energy::Opening opening{record.id.text(), record.uid, cgroup, addresses_of(grant.gpus)};
    if (grant.gpu_memory)
        opening.gpu_weight = static_cast<double>(grant.gpu_memory->count() >> 20);
    return {paths, std::move(opening)};
}

void follow_open_slots(const Grant& sweep, const SlotUse& use, energy::Account& account,
                       std::optional<GpuProbe>& probe) {
    const size_t each = sweep.gpus.size() / std::max<size_t>(sweep.slots.size(), 1);
    if (each == 0)
        return;
    std::vector<Gpu> open;
    for (size_t gpu = 0; gpu < sweep.gpus.size(); ++gpu)
        if (std::ranges::count(use.closed, static_cast<int>(gpu / each)) == 0)
            open.push_back(sweep.gpus[gpu]);
    account.set_gpus(addresses_of(open));
    if (probe)
        probe->follow(std::move(open));
}

UsageProbe::UsageProbe(EventLoop& loop, const Cgroup& cgroup, energy::Account account,
                       const Grant& grant, GpuProbe::Overrun overrun)
    : loop_(loop), cgroup_(cgroup), account_(std::move(account)),
      timer_(loop.after(series_.period(), [this] { sample(); })) {
    if (!grant.gpus.empty())
        gpus_.emplace(loop, grant, cgroup.files().path(), std::move(overrun));
}

void UsageProbe::sample() {
    Reading reading{monotonic_now() - started_, {}, {}, account_.watts()};
    if (const auto cpu = cgroup_.number("cpu.stat", "usage_usec"))
        reading.cpu = Usec(*cpu);
    if (const auto memory = read_memory(cgroup_))
        reading.memory = memory->anonymous;
    if (gpus_)
        std::tie(reading.gpu_percent, reading.gpu_memory) = gpus_->tally().take_mean_and_peak();
    const size_t points = series_.samples().millicpus.size();
    series_.add(reading);
    if (shows_samples_ && series_.samples().millicpus.size() != points)
        write_live_samples(cgroup_, samples());
    timer_ = loop_.after(series_.period(), [this] { sample(); });
}

Samples UsageProbe::samples() const {
    Samples all = series_.samples();
    if (!gpus_)
        all.gpu_percent = all.gpu_memory_bytes = {};
    return all;
}

void UsageProbe::finish(Record& record) {
    timer_.reset();
    record.usage = read_usage(cgroup_);
    record.energy = account_.close();
    if (const auto at_end = read_memory(cgroup_))
        record.memory_anon_peak =
            std::max(series_.memory_peak(), estimate_anonymous_peak(record, *at_end));
    if (gpus_)
        gpus_->finish(record);
    if (!series_.samples().millicpus.empty())
        record.samples = samples();
}

std::vector<std::string> limits_imposed_on(const Status& ended, const std::string& cgroup_root) {
    const bool lasted = ended.grant && ended.progress.stopwatch.elapsed(monotonic_now()) >= 1s;
    const auto unit = lasted ? Cgroup::open(ended.id().cgroup(cgroup_root)) : std::nullopt;
    return unit ? imposed_limits(*unit, *ended.grant) : std::vector<std::string>();
}

Cause out_of_memory(const Cgroup& cgroup, std::optional<Bytes> limit, std::optional<int> rank) {
    const auto peak = cgroup.number("memory.peak");
    return {State::OutOfMemory,
            format("{} was killed for lack of memory ({}, peak {})",
                   rank ? format("rank {}", *rank) : "a process",
                   limit ? format("limit {}", *limit) : "no limit, but the node ran out",
                   peak ? Bytes(*peak).text() : "unknown"),
            {},
            {{}, SIGKILL}};
}

} // namespace corral
