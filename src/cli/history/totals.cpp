#include "cli/history/totals.h"

#include "base/fields.h"
#include "cli/slurm_syntax.h"

namespace corral::cli {

void Totals::add(const Record& job) {
    const Usec start = job.start.value_or(job.submitted);
    const Usec length = job.elapsed.value_or(0us) + job.suspended.value_or(0us);
    Usec from = std::max(start, since_.value_or(start));
    const Usec end = std::max(from, std::min(start + length, until_.value_or(start + length)));
    do {
        const Usec to = grouping_ == Grouping::Day ? std::min(end, midnight(from, 1)) : end;
        add_part(grouping_ == Grouping::Day    ? format_time(from, "%F")
                 : grouping_ == Grouping::User ? job.user
                                               : job.name,
                 job, length > 0us ? to_seconds(to - from) / to_seconds(length) : 1);
        from = to;
    } while (from < end);
}

void Totals::add_part(const std::string& key, const Record& job, double fraction) {
    Sum& sum = sums_[key];
    // A suspended job keeps what it holds.
    const double hours =
        to_seconds(job.elapsed.value_or(0us) + job.suspended.value_or(0us)) / 3600 * fraction;
    ++sum.jobs;
    sum.allocated_cpu_hours += hours * job.allocated_cpus;
    sum.gpu_hours += hours * static_cast<double>(job.gpus.size());
    if (const auto used = job.usage.cpu())
        sum.used_cpu_hours = sum.used_cpu_hours.value_or(0) + to_seconds(*used) / 3600 * fraction;
    if (job.energy.joules)
        sum.kilowatt_hours = sum.kilowatt_hours.value_or(0) + *job.energy.joules / 3.6e6 * fraction;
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
    for (const auto& entry : sums_) {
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
