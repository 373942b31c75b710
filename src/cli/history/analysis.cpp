#include "cli/history/analysis.h"

#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <cmath>

namespace corral::cli {
namespace {

constexpr double margin = 1.25;

int64_t round_up(double value, int64_t unit) {
    return std::max<int64_t>(static_cast<int64_t>(std::ceil(value / static_cast<double>(unit))),
                             1) *
           unit;
}

/// By its busiest stretch, not its mean: a job with a serial phase still needs its CPUs.
std::optional<std::string> suggest_cpus(const Record& record) {
    if (!record.usage.cpu() || !(record.elapsed >= 1s))
        return std::nullopt;
    double busiest = to_seconds(*record.usage.cpu()) / to_seconds(*record.elapsed);
    for (const auto& point : record.samples ? record.samples->millicpus : Samples::Series())
        busiest = std::max(busiest, static_cast<double>(point.value_or(0)) / 1000);
    const int64_t each = round_up(busiest / record.ntasks - 0.1, 1);
    return record.ntasks > 1 ? format("-n {} -c {}", record.ntasks, each) : format("-c {}", each);
}

std::optional<std::string> suggest_memory(const Record& record) {
    auto needed = record.memory_anon_peak;
    if (!needed && record.max_task_rss)
        needed = *record.max_task_rss * record.ntasks;
    if (!needed)
        return std::nullopt;
    // What was cut short tells only that it needed more.
    const double bytes =
        record.state == State::OutOfMemory
            ? 2.0 * static_cast<double>(record.memory_limit.value_or(*needed).count())
            : margin * static_cast<double>(needed->count());
    const double mebibytes = bytes / static_cast<double>(mebibyte.count());
    return mebibytes > 4096 ? format("--mem {}G", round_up(mebibytes / 1024, 1))
                            : format("--mem {}M", round_up(mebibytes, mebibytes > 256 ? 64 : 8));
}

std::optional<std::string> suggest_time(const Record& record) {
    if (!record.elapsed || (record.state != State::Completed && record.state != State::Timeout))
        return std::nullopt;
    const double minutes =
        to_seconds(*record.elapsed) / 60 * (record.state == State::Timeout ? 2 : margin);
    return minutes > 180 ? format("-t {}h", round_up(minutes / 60, 1))
                         : format("-t {}min", round_up(minutes, minutes > 20 ? 5 : 1));
}

} // namespace

std::string suggest_flags(const Record& record) {
    std::vector<std::string> flags;
    for (const auto& flag : {suggest_cpus(record), suggest_memory(record), suggest_time(record)})
        if (flag)
            flags.push_back(*flag);
    return join(flags, " ");
}

std::string describe_stalls(const Record& record) {
    std::vector<std::string> parts;
    const Usage& usage = record.usage;
    for (const auto& [name, stall] :
         {std::pair("CPU", usage.cpu_stall), std::pair("memory", usage.memory_stall),
          std::pair("I/O", usage.io_stall)})
        if (stall && record.elapsed > 0us)
            parts.push_back(
                format("{} {:.0f}%", name,
                       std::min(100 * to_seconds(*stall) / to_seconds(*record.elapsed), 100.0)));
    return parts.empty() ? "" : "waited for " + join(parts, ", ") + " of the time";
}

std::string describe_imbalance(const Record& record) {
    const auto& tasks = record.tasks;
    if (tasks.size() < 2 || !(record.usage.cpu() > 0us))
        return {};
    const auto [least, most] = std::minmax_element(
        tasks.begin(), tasks.end(),
        [](const TaskRecord& a, const TaskRecord& b) { return a.cpu() < b.cpu(); });
    if (!least->cpu())
        return {};
    const double mean = to_seconds(*record.usage.cpu()) / static_cast<double>(tasks.size());
    return format("rank {} used {} of CPU, {:.2f} times the mean; rank {} used {}", most->rank,
                  format_duration(*most->cpu()), to_seconds(*most->cpu()) / mean, least->rank,
                  format_duration(*least->cpu()));
}

std::string sparkline(const Samples::Series& series) {
    constexpr const char* bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int64_t highest = 1;
    for (const auto& point : series)
        highest = std::max(highest, point.value_or(0));
    std::string line;
    for (const auto& point : series)
        line += point ? bars[std::lround(7.0 * static_cast<double>(std::max<int64_t>(*point, 0)) /
                                         static_cast<double>(highest))]
                      : " ";
    return line;
}

} // namespace corral::cli
