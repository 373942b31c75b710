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
    const double hours = to_seconds(job.time_held()) / 3600;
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
    const bool of_nodes = job.findings || job.slurm.node_count > 1;
    const SlurmFindings nodes = job.findings.value_or(SlurmFindings());
    const std::optional<Bytes> limit = of_nodes ? nodes.memory_held : job.memory_limit;
    const std::optional<Bytes> peak = of_nodes ? nodes.memory_used : job.memory_anon_peak;
    if (limit && peak)
        wastes[1] = waste(hours * gibibytes(*limit), hours * gibibytes(*peak));
    if (const double held = hours * job.gpus_held(); job.gpu.busy_percent)
        wastes[2] = waste(held, held * *job.gpu.busy_percent / 100);
    return wastes;
}

std::string key_of(const Record& job, Grouping grouping) {
    switch (grouping) {
    case Grouping::User:
        return job.user;
    case Grouping::Name:
        return job.name;
    case Grouping::Job:
        return format("{} {} {}", job.label(), job.user, job.name);
    case Grouping::Account:
        return job.slurm_account.value_or(job.labels.account.value_or(""));
    case Grouping::Partition:
        return job.labels.partition.value_or("");
    case Grouping::State:
        return job.slurm.state.value_or(name_of(job.state));
    default:
        return {};
    }
}

Usec start_of_next_month(Usec moment) {
    const Usec in_next_month = midnight(moment, 32 - std::stoi(format_time(moment, "%d")));
    return midnight(in_next_month, 1 - std::stoi(format_time(in_next_month, "%d")));
}

std::string in_thousandths(std::optional<double> value) {
    return value ? format("{:.3f}", *value) : "";
}

} // namespace

void Totals::add(const Record& job, Coverage coverage) {
    if (job.unmeasured && coverage == Coverage::Whole)
        coverage = Coverage::Partial;
    const Usec start = job.start.value_or(job.end && job.slurm_job_id ? *job.end : job.submitted);
    const auto cpu = job.usage.cpu();
    Use use{{},
            start,
            start + job.elapsed.value_or(0us) + job.suspended.value_or(0us),
            job.allocated_cpus,
            job.gpus_held(),
            cpu ? std::optional(to_seconds(*cpu) / 3600) : std::nullopt,
            job.energy.joules ? std::optional(*job.energy.joules / 3.6e6) : std::nullopt,
            coverage == Coverage::Whole ? wastes_of(job) : Wastes(),
            coverage,
            job.given_back.value_or(0us),
            job.start ? std::optional(std::max(*job.start - job.submitted, 0us)) : std::nullopt};
    for (const Grouping grouping : groupings_)
        use.key.push_back(key_of(job, grouping));
    // Only an earlier release, which knew no job's nodes, made a job of each of Slurm's steps.
    if (!job.slurm_job_id || job.slurm.node_count || job.slurm.state)
        return spread(std::move(use), sums_);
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

std::map<Totals::Key, Totals::Sum> Totals::sums() const {
    std::map<Key, Sum> all = sums_;
    for (const auto& [id, job] : slurms_jobs_)
        spread(job, all);
    return all;
}

void Totals::spread(Use job, std::map<Key, Sum>& sums) const {
    Usec from = std::max(job.start, since_.value_or(job.start));
    const Usec end = std::max(from, std::min(job.end, until_.value_or(job.end)));
    do {
        Usec to = end;
        for (size_t i = 0; i < groupings_.size(); ++i) {
            const bool is_day = groupings_[i] == Grouping::Day;
            if (!is_day && groupings_[i] != Grouping::Month)
                continue;
            job.key[i] = format_time(from, is_day ? "%F" : "%Y-%m");
            if (format_time(to, is_day ? "%F" : "%Y-%m") != job.key[i])
                to = is_day ? midnight(from, 1) : start_of_next_month(from);
        }
        const double fraction =
            job.end > job.start ? to_seconds(to - from) / to_seconds(job.end - job.start) : 1;
        const double hours =
            std::max(to_seconds(to - from) - fraction * to_seconds(job.given_back), 0.0) / 3600;
        Sum& sum = sums[job.key];
        ++sum.jobs;
        sum.partial_jobs += job.coverage == Coverage::Partial;
        sum.jobs_without_summary += job.coverage == Coverage::None;
        if (job.wait && from == job.start) {
            const double waited = to_seconds(*job.wait) / 3600;
            ++sum.started_jobs;
            sum.wait_hours += waited;
            sum.longest_wait_hours = std::max(sum.longest_wait_hours, waited);
        }
        sum.allocated_cpu_hours += hours * job.cpus;
        sum.gpu_hours += hours * job.gpus;
        accrue(sum.used_cpu_hours, share(job.cpu_hours, fraction));
        accrue(sum.kilowatt_hours, share(job.kilowatt_hours, fraction));
        for (size_t i = 0; i < job.wastes.size(); ++i) {
            sum.wastes[i].held += job.wastes[i].held * fraction;
            sum.wastes[i].unused += job.wastes[i].unused * fraction;
        }
        from = to;
    } while (from < end);
}

std::vector<std::string> Totals::headings_and(std::initializer_list<std::string> more) const {
    constexpr std::array names{"~User",    "~JobName",   "Day",   "~Job",
                               "~Account", "~Partition", "Month", "State"};
    std::vector<std::string> headings;
    for (const Grouping grouping : groupings_)
        headings.emplace_back(names.at(static_cast<size_t>(grouping)));
    headings.insert(headings.end(), more);
    return headings;
}

Value Totals::json_of(const Key& key) const {
    Value json;
    for (size_t i = 0; i < key.size(); ++i)
        json.set(name_of(groupings_[i]), key[i]);
    return json;
}

void Totals::print(RowStyle style, bool show_headings, bool in_full) const {
    std::vector<std::string> headings =
        headings_and({">Jobs", ">AllocCPUHours", ">UsedCPUHours", ">GPUHours", ">kWh"});
    if (in_full)
        headings.insert(headings.end(), {">UnusedCPUHours", ">GiBHours", ">UnusedGiBHours",
                                         ">UnusedGPUHours", ">Partial", ">NoSummary"});
    RowWriter writer(style, headings, show_headings);
    for (const auto& entry : sums()) {
        const Sum& sum = entry.second;
        Value json = json_of(entry.first);
        std::vector<std::string> cells = entry.first;
        const auto count = [&](const char* key, int64_t value) {
            json.set(key, value);
            cells.push_back(std::to_string(value));
        };
        const auto figure = [&](const char* key, std::optional<double> value) {
            json.set(key, to_value(value));
            cells.push_back(in_thousandths(value));
        };
        const auto waste = [&](const char* key, Resource resource, double Waste::*part) {
            const Waste& all = sum.wastes.at(static_cast<size_t>(resource));
            figure(key, all.held > 0 ? std::optional(all.*part) : std::nullopt);
        };
        count("jobs", sum.jobs);
        figure("allocated_cpu_hours", sum.allocated_cpu_hours);
        figure("used_cpu_hours", sum.used_cpu_hours);
        figure("gpu_hours", sum.gpu_hours);
        figure("energy_kwh", sum.kilowatt_hours);
        if (in_full || style == RowStyle::Json) {
            waste("unused_cpu_hours", Resource::Cpus, &Waste::unused);
            waste("memory_gib_hours", Resource::Memory, &Waste::held);
            waste("unused_memory_gib_hours", Resource::Memory, &Waste::unused);
            waste("unused_gpu_hours", Resource::Gpus, &Waste::unused);
        }
        if (in_full) {
            count("partial_jobs", sum.partial_jobs);
            count("jobs_without_summary", sum.jobs_without_summary);
        }
        json.set("started_jobs", sum.started_jobs).set("wait_hours", sum.wait_hours);
        json.set("longest_wait_hours", sum.longest_wait_hours);
        writer.add(json, [&] { return cells; });
    }
    writer.finish();
}

void Totals::print_unused(Resource resource, RowStyle style, bool show_headings) const {
    const auto kind = static_cast<size_t>(resource);
    std::vector<std::pair<Key, Waste>> ranking;
    for (const auto& [key, sum] : sums())
        if (sum.wastes.at(kind).held > 0)
            ranking.emplace_back(key, sum.wastes.at(kind));
    std::ranges::stable_sort(ranking, std::greater(),
                             [](const auto& row) { return row.second.unused; });
    const char* unit = std::array{"CPU", "GiB", "GPU"}.at(kind);
    RowWriter writer(
        style,
        headings_and({format(">Held{}Hours", unit), format(">Unused{}Hours", unit), ">Unused"}),
        show_headings);
    for (const auto& row : ranking) {
        const Waste& waste = row.second;
        writer.add(
            json_of(row.first).set("held_hours", waste.held).set("unused_hours", waste.unused),
            [&] {
                std::vector<std::string> cells = row.first;
                cells.insert(cells.end(), {in_thousandths(waste.held), in_thousandths(waste.unused),
                                           format("{:.0f}%", 100 * waste.unused / waste.held)});
                return cells;
            });
    }
    writer.finish();
}

} // namespace corral::cli
