#include "cli/describe.h"

#include "base/text.h"
#include "cli/energy/queries.h"
#include "cli/sweep/typed_sweep.h"
#include "cli/table.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <cmath>

namespace corral::cli {
namespace {

std::string describe_time(const Record& record) {
    std::string text = show(record.elapsed);
    if (record.time_limit)
        text += " of " + show(record.time_limit);
    if (record.suspended > 0us)
        text += ", and suspended for " + show(record.suspended);
    if (record.given_back > 0us)
        text += format("; it made way for others for {}", show(record.given_back));
    return text;
}

std::string describe_cpu(const Record& record) {
    std::string text = format("{} ({} user, {} system)", show(record.usage.cpu()),
                              show(record.usage.cpu_user), show(record.usage.cpu_system));
    if (const auto efficiency = cpu_efficiency(record))
        text += format(", {:.0f}% of {}", *efficiency * 100,
                       count_of(static_cast<size_t>(record.allocated_cpus), "CPU"));
    return text;
}

std::string describe_memory(const Record& record) {
    std::vector<std::string> parts;
    if (record.memory_anon_peak)
        parts.push_back(show(record.memory_anon_peak) + " peak" +
                        (record.memory_limit ? " of " + show(record.memory_limit) : ""));
    else if (record.memory_limit)
        parts.push_back("limit " + show(record.memory_limit));
    else if (record.memory_reserved)
        parts.push_back(show(record.memory_reserved) + " reserved, and not enforced");
    if (record.usage.memory_peak)
        parts.push_back(show(record.usage.memory_peak) + " peak with page cache");
    if (record.max_task_rss)
        parts.push_back(show(record.max_task_rss) + " in the largest process");
    return join(parts, ", ");
}

std::string describe_energy(const energy::Figures& energy) {
    std::string text = format_joules(*energy.joules);
    if (energy.node_joules)
        text += format(" of the node's {}", format_joules(*energy.node_joules));
    text += format(", from {}", energy.source.value_or("a meter"));
    return energy.gap > 0us ? text + format(" (no reading for {})", show(energy.gap)) : text;
}

std::string describe_gpus(const Record& record) {
    // Those of several nodes have no names worth telling.
    const bool of_one_node = !record.slurm_job_id || !record.cpus.empty();
    std::string text = of_one_node ? join(record.gpus, ", ") : std::to_string(record.gpus.size());
    const GpuFigures& gpu = record.gpu;
    if (gpu.memory_limit)
        text = format("{} of {}", *gpu.memory_limit, text);
    if (gpu.busy_percent)
        text += format("; {:.0f}% busy", *gpu.busy_percent);
    if (gpu.used && *gpu.used < std::ssize(record.gpus) && gpu.used > 0)
        text += format("; only {} computed", *gpu.used);
    if (gpu.memory_peak)
        text += format("; {} peak", *gpu.memory_peak);
    return text;
}

std::string describe_growth(const Record& record) {
    std::vector<std::string> steps;
    for (const MemoryStep& step : record.memory_steps)
        steps.push_back(steps.empty()
                            ? step.limit.text()
                            : format("{} after {}", step.limit,
                                     show_roughly(step.time - record.memory_steps[0].time)));
    return steps.size() == 1 ? steps[0] + ", which has not had to grow" : join(steps, ", ");
}

} // namespace

std::string show(const std::optional<Bytes>& size) {
    return size ? size->text() : "-";
}

std::string show(const std::optional<Usec>& duration) {
    return duration ? format_duration(*duration) : "-";
}

std::string show_roughly(const std::optional<Usec>& duration) {
    return !duration ? "-" : *duration < 1min ? format("{}s", *duration / 1s) : show(duration);
}

std::string show_gpus(double count) {
    return format("{:g}", count > 0 ? std::max(std::floor(count * 100 + 0.5), 1.0) / 100 : 0);
}

std::string user_name(uid_t uid) {
    const passwd* entry = getpwuid(uid);
    return entry ? entry->pw_name : std::to_string(uid);
}

std::string owner_of(const View& view) {
    const Record& record = view.record;
    return record.user == std::to_string(record.uid) ? user_name(record.uid) : record.user;
}

uid_t parse_user(const std::string& text) {
    if (const passwd* entry = getpwnam(text.c_str()))
        return entry->pw_uid;
    if (const auto uid = to_integer<uid_t>(text))
        return *uid;
    fail(ErrorKind::NotFound, "there is no user \"{}\"", text);
}

std::string group_name(gid_t gid) {
    const group* entry = getgrgid(gid);
    return entry ? entry->gr_name : std::to_string(gid);
}

gid_t parse_group(const std::string& text) {
    if (const group* entry = getgrnam(text.c_str()))
        return entry->gr_gid;
    if (const auto gid = to_integer<gid_t>(text))
        return *gid;
    fail_invalid("there is no group \"{}\"", text);
}

std::string state_and_reason(const View& view) {
    return view.record.reason ? view.state + ": " + *view.record.reason : view.state;
}

std::string command_line_of(const Record& record) {
    const auto sweep = TypedSweep::of(record);
    return !sweep                     ? shell_join(record.command)
           : sweep->arguments.empty() ? "corral map"
                                      : "corral map " + shell_join(sweep->arguments);
}

std::string describe_tally(const View& view) {
    const std::optional<Tally>& tally = view.record.tally;
    if (!tally)
        return {};
    std::string text =
        format("{}{} done", tally->completed, tally->total ? format(" of {}", *tally->total) : "");
    text += tally->failed > 0 ? format(", {} failed", tally->failed) : "";
    text += tally->running > 0 ? format(", {} running", tally->running) : "";
    const std::optional<Usec> left = view.live.time_to_go;
    return left ? text + format("; {} to go", show_roughly(*left)) : text;
}

std::optional<double> cpu_efficiency(const Record& record) {
    if (!record.usage.cpu() || record.time_at_work() == 0us || record.allocated_cpus == 0)
        return std::nullopt;
    return to_seconds(*record.usage.cpu()) / to_seconds(record.time_at_work()) /
           record.allocated_cpus;
}

std::string describe_use(const Record& record) {
    std::string text;
    if (record.elapsed)
        text += labelled("Time", describe_time(record));
    if (record.usage.cpu())
        text += labelled("CPU", describe_cpu(record));
    if (const std::string memory = describe_memory(record); !memory.empty())
        text += labelled("Memory", memory);
    if (!record.memory_steps.empty())
        text += labelled("Limit", describe_growth(record));
    if (record.usage.io_read)
        text += labelled("Disk", format("{} read, {} written", show(record.usage.io_read),
                                        show(record.usage.io_write)));
    if (!record.gpus.empty())
        text += labelled("GPUs", describe_gpus(record));
    if (!record.imposed_limits.empty())
        text += labelled("Imposed", join(record.imposed_limits, " ") + ", by an administrator");
    if (record.energy.joules)
        text += labelled("Energy", describe_energy(record.energy));
    return text;
}

} // namespace corral::cli
