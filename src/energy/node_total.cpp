#include "energy/node_total.h"

#include <algorithm>
#include <cmath>

namespace corral::energy {
namespace {

using Group = std::vector<const Gauge*>;

std::vector<Group> sources_among(const Group& gauges) {
    std::vector<Group> sources;
    for (const Gauge* gauge : gauges) {
        if (gauge->info.scope != Scope::Node && gauge->info.scope != Scope::Processors)
            continue;
        if (sources.empty() || sources.back().front()->source != gauge->source)
            sources.emplace_back();
        sources.back().push_back(gauge);
    }
    return sources;
}

/// A meter of the whole node already includes the GPUs, and so they cannot have drawn more.
/// Where the GPUs contain the processors, both meters count the same cores.
void set_total(Tariff& tariff, const Gauge& source, double watts, bool gpus_have_cpus) {
    double gpu_watts = 0;
    for (const GpuRate& gpu : tariff.gpus)
        gpu_watts += gpu.watts;
    const bool adds_gpus = source.info.scope == Scope::Processors && !tariff.gpus.empty();
    tariff.source = source.source + (adds_gpus ? "+gpu" : "");
    tariff.node_watts = !adds_gpus       ? watts
                        : gpus_have_cpus ? std::max(watts, gpu_watts)
                                         : watts + gpu_watts;
    if (gpu_watts > tariff.node_watts)
        for (GpuRate& gpu : tariff.gpus)
            gpu.watts *= tariff.node_watts / gpu_watts;
}

} // namespace

/// What went through a group of meters since the last settlement.
struct NodeTotal::Flow {
    const Gauge* first = nullptr;
    double watts = 0; ///< The latest.
    double mean_watts = 0;
    double coverage = 1;
    double backlog = 0; ///< Joules that the hardware counted earlier, while it gave no reading.
    double node_joules_then = 0;
};

NodeTotal::Mark& NodeTotal::mark_of(const std::string& meter) {
    for (Mark& mark : marks_)
        if (mark.meter == meter)
            return mark;
    return marks_.emplace_back(Mark{meter});
}

std::optional<NodeTotal::Flow> NodeTotal::take(const Group& meters, Usec now, Usec patience) {
    Group wired = meters;
    std::erase_if(wired, [](const Gauge* gauge) { return gauge->counter.is_unwired(); });
    const auto is_stale = [&](const Gauge* gauge) { return !gauge->counter.watts(now, patience); };
    if (wired.empty() || std::any_of(wired.begin(), wired.end(), is_stale))
        return std::nullopt;

    const Usec elapsed = std::max(now - *time_, 1us);
    Flow flow{wired.front()};
    for (const Gauge* gauge : wired) {
        // Meters are read at different moments, so each is carried forward to this one. Whatever
        // that overshoots is held back from the next interval.
        const Counter& counter = gauge->counter;
        const double watts = *counter.watts(now, patience);
        const Usec age = now - counter.last_time();
        const double joules = *counter.joules() + watts * to_seconds(age);
        const Usec covered = counter.covered() + age;

        Mark& mark = mark_of(gauge->info.name);
        const double rise = std::max(joules - mark.joules, 0.0);
        const Usec span = std::clamp(covered - mark.covered, 0us, elapsed);
        const bool was_away = mark.time != *time_;
        const double recent = was_away ? std::min(rise, watts * to_seconds(span)) : rise;
        flow.watts += watts;
        flow.mean_watts += recent / to_seconds(elapsed);
        flow.coverage = std::min(flow.coverage, to_seconds(span) / to_seconds(elapsed));
        flow.backlog += rise - recent;
        flow.node_joules_then = std::max(flow.node_joules_then, mark.node_joules);
        mark.time = now;
        mark.joules = was_away ? joules : mark.joules + rise;
        mark.covered = was_away ? covered : std::max(covered, mark.covered);
    }
    return flow;
}

NodeTotal::Tariffs NodeTotal::advance(const Group& gauges, Usec now, Usec patience) {
    time_ = time_.value_or(now);
    idle_before_ = idle_joules().value_or(0);
    const Usec elapsed = now - *time_;
    Tariffs tariffs;
    Tariff& measured = tariffs.measured;
    Tariff& outlook = tariffs.outlook;
    measured.from = *time_;
    measured.until = now;
    outlook.from = now;
    outlook.until = now + patience;

    double gpu_backlog = 0;
    bool gpus_have_cpus = false;
    for (const Gauge* gauge : gauges) {
        if (gauge->info.scope != Scope::Gpu)
            continue;
        const std::optional<Flow> flow = take({gauge}, now, patience);
        gpus_have_cpus = gpus_have_cpus || gauge->info.includes_processors;
        GpuRate rate;
        rate.pci_address = gauge->info.pci_address;
        rate.coverage = flow ? 1 : 0;
        rate.watts = flow ? flow->watts : 0;
        outlook.gpus.push_back(rate);
        if (flow) {
            rate.coverage = flow->coverage;
            rate.watts = flow->mean_watts;
            gpu_backlog += flow->backlog;
        }
        measured.gpus.push_back(rate);
    }

    // Every source is advanced, so that any of them can take over without a jump.
    std::optional<Flow> chosen;
    for (const Group& source : sources_among(gauges)) {
        const std::optional<Flow> flow = take(source, now, patience);
        if (flow && !chosen)
            set_total(outlook, *flow->first, flow->watts, gpus_have_cpus);
        if (flow && (!chosen || flow->coverage > chosen->coverage + 0.5))
            chosen = flow;
    }
    if (chosen) {
        set_total(measured, *chosen->first, chosen->mean_watts, gpus_have_cpus);
        measured.coverage = chosen->coverage;
        const double before = joules_.value_or(0);
        // While this source was away, a fallback may have counted some or all of its backlog.
        double recovered = std::max(chosen->backlog - (before - chosen->node_joules_then), 0.0);
        if (chosen->first->info.scope == Scope::Processors && !gpus_have_cpus)
            recovered += gpu_backlog;
        if (joules_)
            gap_ +=
                Usec(std::llround(static_cast<double>(elapsed.count()) * (1 - chosen->coverage)));
        joules_ = before + recovered + measured.node_watts * to_seconds(elapsed);
    } else if (joules_) {
        gap_ += elapsed;
    }
    for (Mark& mark : marks_)
        if (mark.time == now)
            mark.node_joules = joules_.value_or(0);
    time_ = now;
    return tariffs;
}

void NodeTotal::charge_jobs(double joules) {
    charged_ += joules;
    // A job that ends is charged ahead of the meter. What does not fit yet waits in charged_.
    const double room = this->joules().value_or(0) - idle_before_;
    job_joules_ = std::max(std::min(std::round(charged_), room), job_joules_);
}

std::optional<double> NodeTotal::joules() const {
    return joules_ ? std::optional(std::round(*joules_)) : std::nullopt;
}

std::optional<double> NodeTotal::job_joules() const {
    return joules_ ? std::optional(job_joules_) : std::nullopt;
}

std::optional<double> NodeTotal::idle_joules() const {
    return joules_ ? std::optional(*joules() - job_joules_) : std::nullopt;
}

} // namespace corral::energy
