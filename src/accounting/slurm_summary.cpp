#include "accounting/slurm_summary.h"

#include "base/accrue.h"
#include "base/text.h"

#include <algorithm>

namespace corral {
namespace {

constexpr std::string_view summary_tag = "corral1";
constexpr int most_gpus = 1 << 20;

void add_sources(std::optional<std::string>& all, const std::optional<std::string>& more) {
    for (const std::string& source : more ? split(*more, ',') : std::vector<std::string>())
        if (!all)
            all = source;
        else if (std::ranges::count(split(*all, ','), source) == 0)
            *all += "," + source;
}

} // namespace

SlurmSummary SlurmSummary::of(const Record& one_node) {
    return {1,
            static_cast<int>(one_node.gpus.size()),
            one_node.usage,
            one_node.memory_anon_peak,
            one_node.max_task_rss,
            one_node.energy};
}

void SlurmSummary::apply(Record& record) const {
    record.usage = usage;
    record.memory_anon_peak = memory_anon_peak;
    record.max_task_rss = max_task_rss;
    record.energy = energy;
}

void SlurmSummary::add(const SlurmSummary& other) {
    Record sum;
    Record part;
    apply(sum);
    other.apply(part);
    sum.add_step(part);
    usage = sum.usage;
    memory_anon_peak = sum.memory_anon_peak;
    max_task_rss = sum.max_task_rss;

    const energy::Figures& more = other.energy;
    accrue(energy.joules, more.joules);
    accrue(energy.node_joules, more.node_joules);
    accrue(energy.gpu_joules, more.gpu_joules);
    add_sources(energy.source, more.source);
    energy.gap = std::max(energy.gap, more.gap);
    energy.gpu_memory_peak = std::max(energy.gpu_memory_peak, more.gpu_memory_peak);
    if (energy.gpu_busy_percent && more.gpu_busy_percent && gpus + other.gpus > 0)
        energy.gpu_busy_percent =
            (*energy.gpu_busy_percent * gpus + *more.gpu_busy_percent * other.gpus) /
            (gpus + other.gpus);
    else if (more.gpu_busy_percent)
        energy.gpu_busy_percent = more.gpu_busy_percent;
    nodes += other.nodes;
    gpus += other.gpus;
}

std::string SlurmSummary::line() const {
    std::string text(summary_tag);
    const Value all = changed_from_default(*this);
    for (const auto& [key, value] : all.object())
        text += format(" {}={}", key,
                       value.is<std::string>() ? value.string()
                       : value.is<double>()    ? format("{:.1f}", value.number())
                                               : to_json(value));
    return text;
}

std::optional<SlurmSummary> SlurmSummary::from_line(std::string_view text) {
    const auto [tag, rest] = cut(text, ' ');
    if (tag != summary_tag)
        return std::nullopt;
    try {
        Value all = Value::Object();
        for (const std::string& word : words(rest)) {
            const auto [key, value] = cut(word, '=');
            all.set(key, key == "energy_source" ? Value(std::string(value)) : parse_json(value));
        }
        const auto summary = from_value<SlurmSummary>(all);
        return summary.gpus < 0 || summary.gpus > most_gpus ? std::nullopt : std::optional(summary);
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace corral
