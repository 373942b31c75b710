#include "cli/history/analysis.h"

#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <cmath>

namespace corral::cli {

std::string describe_stalls(const Record& record) {
    if (!(record.elapsed > 0us))
        return {};
    const auto share = [&](StallKind kind, Usec stall) {
        return format("{} {:.0f}%",
                      std::array{"CPU", "memory", "I/O"}.at(static_cast<size_t>(kind)),
                      std::min(100 * to_seconds(stall) / to_seconds(*record.elapsed), 100.0));
    };
    std::vector<std::string> parts;
    const Usage& usage = record.usage;
    for (const auto& [kind, stall] : {std::pair(StallKind::Cpu, usage.cpu_stall),
                                      std::pair(StallKind::Memory, usage.memory_stall),
                                      std::pair(StallKind::Io, usage.io_stall)})
        if (stall)
            parts.push_back(share(kind, *stall));
    if (parts.empty())
        return {};
    std::string text = "waited for " + join(parts, ", ") + " of the time";
    if (record.findings && record.slurm.node_count > 1)
        if (const SlurmFindings::Stall& worst = record.findings->worst_stall; worst.kind)
            text += format(" on the mean node; the worst was {}, with {}", worst.node,
                           share(*worst.kind, worst.time));
    return text;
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
