#include "accounting/slurm_summary.h"

#include "base/accrue.h"
#include "base/text.h"

#include <algorithm>

namespace corral {
namespace {

constexpr int most_gpus = 1 << 20;

void add_sources(std::optional<std::string>& all, const std::optional<std::string>& more) {
    for (const std::string& source : more ? split(*more, ',') : std::vector<std::string>())
        if (!all)
            all = source;
        else if (std::ranges::count(split(*all, ','), source) == 0)
            *all += "," + source;
}

/// A text stands in the line without quotes.
bool is_text(std::string_view key) {
    return key == "energy_source" || key == "failure" || key == "failed_step" ||
           key == "worst_stall" || key.ends_with("_node");
}

Record with_sums(const SlurmSummary& summary) {
    Record record;
    record.usage = summary.usage;
    record.memory_anon_peak = summary.memory_anon_peak;
    record.max_task_rss = summary.max_task_rss;
    return record;
}

} // namespace

SlurmSummary SlurmSummary::of(const Record& one_node) {
    return {1,
            static_cast<int>(one_node.gpus.size()),
            one_node.usage,
            one_node.memory_anon_peak,
            one_node.max_task_rss,
            one_node.energy,
            one_node.gpu.busy_percent,
            one_node.gpu.memory_peak,
            one_node.unmeasured ? 1 : 0,
            one_node.restarts,
            one_node.start,
            one_node.memory_limit,
            SlurmFindings::of(one_node)};
}

void SlurmSummary::apply(Record& record) const {
    record.usage = usage;
    for (const auto stall : {&Usage::cpu_stall, &Usage::memory_stall, &Usage::io_stall})
        if (auto& time = record.usage.*stall)
            *time /= std::max(nodes, 1);
    record.memory_anon_peak = memory_anon_peak;
    record.max_task_rss = max_task_rss;
    record.memory_limit = memory_limit;
    record.energy = energy;
    record.gpu.busy_percent = gpu_busy_percent;
    record.gpu.memory_peak = gpu_memory_peak;
    record.findings = findings;
    if (partial_nodes > 0 && !record.unmeasured)
        record.unmeasured = format("a part of its run was not measured on {}",
                                   count_of(static_cast<size_t>(partial_nodes), "node"));
}

void SlurmSummary::add_node(const SlurmSummary& other) {
    if (other.nodes > 0 && other.restarts > restarts)
        *this = other;
    else if (other.restarts == restarts)
        add(other);
}

void SlurmSummary::add(const SlurmSummary& other) {
    Record sum = with_sums(*this);
    sum.add_step(with_sums(other));
    usage = sum.usage;
    memory_anon_peak = sum.memory_anon_peak;
    max_task_rss = sum.max_task_rss;
    memory_limit = std::max(memory_limit, other.memory_limit);
    findings.add_node(other.findings);
    partial_nodes += other.partial_nodes;
    restarts = std::max(restarts, other.restarts);
    if (other.start && (!start || other.start < start))
        start = other.start;

    const energy::Figures& more = other.energy;
    accrue(energy.joules, more.joules);
    accrue(energy.node_joules, more.node_joules);
    accrue(energy.gpu_joules, more.gpu_joules);
    add_sources(energy.source, more.source);
    energy.gap = std::max(energy.gap, more.gap);
    gpu_memory_peak = std::max(gpu_memory_peak, other.gpu_memory_peak);
    if (gpu_busy_percent && other.gpu_busy_percent && gpus + other.gpus > 0)
        gpu_busy_percent =
            (*gpu_busy_percent * gpus + *other.gpu_busy_percent * other.gpus) / (gpus + other.gpus);
    else if (other.gpu_busy_percent)
        gpu_busy_percent = other.gpu_busy_percent;
    nodes += other.nodes;
    gpus += other.gpus;
}

std::string SlurmSummary::line() const {
    std::string text(trim(tag));
    const Value all = changed_from_default(*this);
    for (const auto& [key, value] : all.object())
        text += format(" {}={}", key,
                       value.is<std::string>() ? value.string()
                       : value.is<double>()    ? format("{:.1f}", value.number())
                                               : to_json(value));
    return text;
}

std::optional<SlurmSummary> SlurmSummary::from_line(std::string_view text) {
    const auto [first, rest] = cut(text, ' ');
    if (first != trim(tag))
        return std::nullopt;
    try {
        Value all = Value::Object();
        for (const std::string& word : words(rest)) {
            const auto [key, value] = cut(word, '=');
            all.append(key, is_text(key) ? Value(std::string(value)) : parse_json(value));
        }
        const auto summary = from_value<SlurmSummary>(all);
        return summary.gpus < 0 || summary.gpus > most_gpus ? std::nullopt : std::optional(summary);
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace corral
