#include "cli/history/totals.h"

#include "base/accrue.h"
#include "base/fields.h"
#include "cli/slurm_syntax.h"

#include <algorithm>

namespace corral::cli {
namespace {

std::optional<double> share(std::optional<double> whole, double fraction) {
    return whole ? std::optional(*whole * fraction) : std::nullopt;
}

Totals::Wastes wastes_of(const Record& job) {
    const double hours = to_seconds(job.elapsed.value_or(0us) + job.suspended.value_or(0us)) / 3600;
    const auto gibibytes = [](Bytes size) {
        return static_cast<double>(size.count()) / static_cast<double>(gibibyte.count());
    };
    const auto waste = [](double held, double used) {
        return Totals::Waste{held, std::max(held - used, 0.0)};
    };
    Totals::Wastes wastes;
    if (const auto cpu = job.usage.cpu())
        wastes[0] = waste(hours * job.allocated_cpus, to_seconds(*cpu) / 3600);
    // What it needed at its peak could not have been given to another job.
    if (job.memory_limit && job.memory_anon_peak)
        wastes[1] =
            waste(hours * gibibytes(*job.memory_limit), hours * gibibytes(*job.memory_anon_peak));
    if (const double held = hours * static_cast<double>(job.gpus.size());
        job.energy.gpu_busy_percent)
        wastes[2] = waste(held, held * *job.energy.gpu_busy_percent / 100);
    return wastes;
}

const char* heading_of(Grouping grouping) {
    return std::array{"~User", "~JobName", "Day", "~Job"}.at(static_cast<size_t>(grouping));
}

} // namespace

void Totals::add(const Record& job) {
    const Usec start = job.start.value_or(job.submitted);
    const auto cpu = job.usage.cpu();
    const Use use{grouping_ == Grouping::User  ? job.user
                  : grouping_ == Grouping::Job ? format("{} {} {}", job.label(), job.user, job.name)
                                               : job.name,
                  start,
                  start + job.elapsed.value_or(0us) + job.suspended.value_or(0us),
                  job.allocated_cpus,
                  job.gpus.size(),
                  cpu ? std::optional(to_seconds(*cpu) / 3600) : std::nullopt,
                  job.energy.joules ? std::optional(*job.energy.joules / 3.6e6) : std::nullopt,
                  wastes_of(job)};
    // Only an earlier release, which knew no job's nodes, made a job of each of Slurm's steps.
    if (!job.slurm_job_id || job.slurm.node_count)
        return spread(use, sums_);
    const auto [entry, is_first] = slurms_jobs_.try_emplace({job.uid, *job.slurm_job_id}, use);
    if (is_first)
        return;
    Use& whole = entry->second;
    whole.start = std::min(whole.start, use.start);
    whole.end = std::max(whole.end, use.end);
    whole.cpus = std::max(whole.cpus, use.cpus);
    accrue(whole.cpu_hours, use.cpu_hours);
    accrue(whole.kilowatt_hours, use.kilowatt_hours);
}

std::map<std::string, Totals::Sum> Totals::sums() const {
    std::map<std::string, Sum> all = sums_;
    for (const auto& [id, job] : slurms_jobs_)
        spread(job, all);
    return all;
}

void Totals::spread(const Use& job, std::map<std::string, Sum>& sums) const {
    Usec from = std::max(job.start, since_.value_or(job.start));
    const Usec end = std::max(from, std::min(job.end, until_.value_or(job.end)));
    do {
        const Usec to = grouping_ == Grouping::Day ? std::min(end, midnight(from, 1)) : end;
        const double hours = to_seconds(to - from) / 3600;
        const double fraction =
            job.end > job.start ? to_seconds(to - from) / to_seconds(job.end - job.start) : 1;
        Sum& sum = sums[grouping_ == Grouping::Day ? format_time(from, "%F") : job.key];
        ++sum.jobs;
        sum.allocated_cpu_hours += hours * job.cpus;
        sum.gpu_hours += hours * static_cast<double>(job.gpus);
        accrue(sum.used_cpu_hours, share(job.cpu_hours, fraction));
        accrue(sum.kilowatt_hours, share(job.kilowatt_hours, fraction));
        for (size_t i = 0; i < job.wastes.size(); ++i) {
            sum.wastes[i].held += job.wastes[i].held * fraction;
            sum.wastes[i].unused += job.wastes[i].unused * fraction;
        }
        from = to;
    } while (from < end);
}

void Totals::print(RowStyle style, bool show_headings) const {
    RowWriter writer(
        style,
        {heading_of(grouping_), ">Jobs", ">AllocCPUHours", ">UsedCPUHours", ">GPUHours", ">kWh"},
        show_headings);
    const auto figure = [](std::optional<double> value) {
        return value ? format("{:.3f}", *value) : "";
    };
    for (const auto& entry : sums()) {
        const Sum& sum = entry.second;
        Value json;
        json.set(name_of(grouping_), entry.first)
            .set("jobs", sum.jobs)
            .set("allocated_cpu_hours", sum.allocated_cpu_hours);
        json.set("used_cpu_hours", to_value(sum.used_cpu_hours))
            .set("gpu_hours", sum.gpu_hours)
            .set("energy_kwh", to_value(sum.kilowatt_hours));
        writer.add(json, [&] {
            return std::vector{entry.first,
                               std::to_string(sum.jobs),
                               figure(sum.allocated_cpu_hours),
                               figure(sum.used_cpu_hours),
                               figure(sum.gpu_hours),
                               figure(sum.kilowatt_hours)};
        });
    }
    writer.finish();
}

void Totals::print_unused(Resource resource, RowStyle style, bool show_headings) const {
    const auto kind = static_cast<size_t>(resource);
    std::vector<std::pair<std::string, Waste>> ranking;
    for (const auto& [key, sum] : sums())
        if (sum.wastes.at(kind).held > 0)
            ranking.emplace_back(key, sum.wastes.at(kind));
    std::ranges::stable_sort(ranking, std::greater(),
                             [](const auto& row) { return row.second.unused; });
    const char* unit = std::array{"CPU", "GiB", "GPU"}.at(kind);
    RowWriter writer(style,
                     {heading_of(grouping_), format(">Held{}Hours", unit),
                      format(">Unused{}Hours", unit), ">Unused"},
                     show_headings);
    for (const auto& row : ranking) {
        const Waste& waste = row.second;
        Value json;
        json.set(name_of(grouping_), row.first).set("held_hours", waste.held);
        writer.add(json.set("unused_hours", waste.unused), [&] {
            return std::vector{row.first, format("{:.3f}", waste.held),
                               format("{:.3f}", waste.unused),
                               format("{:.0f}%", 100 * waste.unused / waste.held)};
        });
    }
    writer.finish();
}

} // namespace corral::cli
