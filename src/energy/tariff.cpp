#include "energy/tariff.h"

#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace corral::energy {
namespace {

/// An account can be stamped just before a settlement and be filed just after it.
constexpr Usec filing_delay = 100ms;

void store(Balance::Text& stored, const std::string& text) {
    if (text.size() < stored.size())
        text.copy(stored.data(), text.size());
}

void note_source(Balance& balance, const std::string& source) {
    const std::string known(Balance::text(balance.sources));
    if (known == source)
        return;
    const auto names = split(known, ',');
    if (std::find(names.begin(), names.end(), source) == names.end())
        store(balance.sources, known.empty() ? source : known + "," + source);
}

Usec part_of(Usec span, double fraction) {
    return Usec(std::llround(static_cast<double>(span.count()) * fraction));
}

struct GpuCharge {
    double joules = 0;
    double coverage = 1; ///< That of the worst.
};

GpuCharge charge_gpus(Balance& balance, const Opening& opening, const Tariff& tariff, Usec span) {
    GpuCharge total;
    for (const std::string& address : opening.gpus) {
        const auto gpu =
            std::find_if(tariff.gpus.begin(), tariff.gpus.end(),
                         [&](const GpuRate& rate) { return rate.pci_address == address; });
        if (gpu == tariff.gpus.end())
            continue;
        total.coverage = std::min(total.coverage, gpu->coverage);
        // The tariff may be older than this account.
        const double own =
            opening.gpu_weight * static_cast<double>(std::ranges::count(opening.gpus, address));
        total.joules += gpu->watts * to_seconds(span) * opening.gpu_weight /
                        std::max(opening.is_job() ? gpu->jobs : gpu->steps, own);
        balance.gpu_covered += part_of(span, gpu->coverage);
    }
    balance.gpu_joules += total.joules;
    return total;
}

/// All but its GPUs.
double share_of_host(const Opening& opening, const Tariff& tariff, double busy_cpus) {
    return opening.held ? tariff.held_watts * *opening.held
                        : tariff.host_watts() * std::min(busy_cpus / tariff.cpus, 1.0);
}

double share_of_holder(const Tariff& tariff) {
    return std::max(tariff.node_watts - tariff.others_watts, 0.0) / tariff.whole_jobs;
}

double rounded(double value, double steps_per_unit) {
    return std::round(value * steps_per_unit) / steps_per_unit;
}

} // namespace

double Tariff::host_watts() const {
    double watts = node_watts;
    for (const GpuRate& gpu : gpus)
        watts -= gpu.watts;
    return std::max(watts, 0.0);
}

Balance Balance::of(const Opening& opening) {
    Balance balance;
    store(balance.key, opening.key());
    balance.time = opening.time;
    balance.cpu = opening.cpu;
    return balance;
}

std::string_view Balance::text(const Text& stored) {
    return {stored.data(), strnlen(stored.data(), stored.size())};
}

void charge(Balance& balance, const Opening& opening, const Tariff& tariff, Usec now, Usec cpu) {
    const Usec elapsed = now - balance.time;
    if (elapsed <= 0us)
        return;
    const Usec span = std::max(
        std::min(now, tariff.until) - std::max(balance.time, tariff.from - filing_delay), 0us);
    const double busy_cpus = to_seconds(std::max(cpu - balance.cpu, 0us)) / to_seconds(elapsed);
    balance.time = now;
    balance.cpu = std::max(cpu, balance.cpu);
    balance.watts = 0;

    const GpuCharge gpus = charge_gpus(balance, opening, tariff, span);
    const Usec covered = tariff.source.empty() ? 0us : part_of(span, tariff.coverage);
    balance.gap += elapsed - std::min(covered, part_of(span, gpus.coverage));
    if (covered == 0us)
        return;

    // A keeper may learn only after the start that its job has held the whole node all along.
    if (opening.whole_node && std::exchange(balance.whole_node, 1) == 0)
        balance.joules = std::max(balance.joules, balance.node_joules);
    const double host_watts = share_of_host(opening, tariff, busy_cpus);
    if (opening.held && std::exchange(balance.held, 1) == 0)
        balance.joules = std::max(balance.joules, host_watts * to_seconds(balance.covered) +
                                                      balance.gpu_joules - gpus.joules);
    const double joules = opening.whole_node ? share_of_holder(tariff) * to_seconds(span)
                                             : host_watts * to_seconds(span) + gpus.joules;
    balance.joules += joules;
    balance.watts = joules / to_seconds(span);
    balance.node_joules += tariff.node_watts * to_seconds(span);
    balance.covered += covered;
    note_source(balance, tariff.source);
}

Figures figures_of(const Balance& balance) {
    Figures figures;
    if (balance.covered > 0us) {
        figures.joules = rounded(balance.joules, 1e6);
        figures.node_joules = rounded(balance.node_joules, 1e6);
        figures.source = Balance::text(balance.sources);
        figures.gap = balance.gap;
    }
    if (balance.gpu_covered > 0us)
        figures.gpu_joules = rounded(balance.gpu_joules, 1e6);
    return figures;
}

} // namespace corral::energy
