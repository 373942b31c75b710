#include "cli/history/totals.h"

#include "base/accrue.h"
#include "base/fields.h"
#include "cli/slurm_syntax.h"

namespace corral::cli {
namespace {

std::optional<double> share(std::optional<double> whole, double fraction) {
    return whole ? std::optional(*whole * fraction) : std::nullopt;
}

} // namespace

void Totals::add(const Record& job) {
    const Usec start = job.start.value_or(job.submitted);
    const auto cpu = job.usage.cpu();
    const Use use{grouping_ == Grouping::User ? job.user : job.name,
                  start,
                  start + job.elapsed.value_or(0us) + job.suspended.value_or(0us),
                  job.allocated_cpus,
                  job.gpus.size(),
                  cpu ? std::optional(to_seconds(*cpu) / 3600) : std::nullopt,
                  job.energy.joules ? std::optional(*job.energy.joules / 3.6e6) : std::nullopt};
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
        from = to;
    } while (from < end);
}

void Totals::print(RowStyle style, bool show_headings) const {
    const char* headings[] = {"User", "JobName", "Day"};
    RowWriter writer(style,
                     {headings[static_cast<int>(grouping_)], ">Jobs", ">AllocCPUHours",
                      ">UsedCPUHours", ">GPUHours", ">kWh"},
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

} // namespace corral::cli
