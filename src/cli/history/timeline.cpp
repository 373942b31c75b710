#include "cli/history/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace corral::cli {
namespace {

constexpr int64_t most_points = 64;

/// One series of the result, as the integral over each of its intervals.
class Integrals {
public:
    Integrals(Usec length, Usec interval)
        : length_(length), interval_(interval),
          areas_(static_cast<size_t>((length + interval - 1us) / interval)) {}

    /// The times count from the start of the whole.
    void add(std::optional<int64_t> value, Usec from, Usec to) {
        has_any_ = has_any_ || value;
        to = std::min(to, length_);
        for (from = std::max(from, 0us); value && from < to;) {
            const Usec next = std::min((from / interval_ + 1) * interval_, to);
            areas_.at(static_cast<size_t>(from / interval_)) +=
                static_cast<double>(*value) * to_seconds(next - from);
            from = next;
        }
    }

    Samples::Series means() const {
        Samples::Series series(areas_.size());
        for (size_t i = 0; has_any_ && i < areas_.size(); ++i) {
            const Usec left = length_ - interval_ * static_cast<int64_t>(i);
            series[i] = std::llround(areas_[i] / to_seconds(std::min(interval_, left)));
        }
        return series;
    }

private:
    Usec length_;
    Usec interval_;
    std::vector<double> areas_;
    bool has_any_ = false;
};

/// A step's last moments have no sample, and get `rest`.
void add_series(Integrals& all, const Samples::Series& series, Usec interval, Usec from, Usec end,
                std::optional<int64_t> rest) {
    for (const auto& point : series) {
        all.add(point, from, std::min(from + interval, end));
        from += interval;
    }
    all.add(rest, from, end);
}

/// From the CPU time that its samples do not account for.
std::optional<int64_t> last_millicpus(const Record& step, const Samples& samples, Usec length) {
    std::optional<Usec> cpu = step.usage.cpu();
    for (const auto& point : samples.millicpus) {
        length -= samples.interval;
        if (cpu)
            *cpu -= samples.interval * point.value_or(0) / 1000;
    }
    if (!cpu || length < 100ms) // Too short to tell from the samples' own error.
        return samples.millicpus.empty() ? std::nullopt : samples.millicpus.back();
    return std::max(*cpu, 0us) * 1000 / length;
}

} // namespace

std::optional<Samples> merge_timelines(const std::vector<const Record*>& steps, Usec start,
                                       Usec end) {
    if (end <= start ||
        std::ranges::none_of(steps, [](const Record* step) { return step->samples.has_value(); }))
        return std::nullopt;
    Usec interval = 1s;
    while (interval * most_points < end - start)
        interval *= 2;
    Integrals cpu(end - start, interval);
    Integrals memory = cpu;
    Integrals power = cpu;
    const auto last_of = [](const Samples::Series& series) {
        return series.empty() ? std::nullopt : series.back();
    };
    Integrals gpu = cpu;
    Integrals gpu_memory = cpu;
    bool has_gpus = false;
    for (const Record* step : steps) {
        if (!step->start || !step->end)
            continue;
        const Samples own = step->samples.value_or(Samples());
        const Usec from = *step->start - start;
        const Usec to = *step->end - start;
        add_series(cpu, own.millicpus, own.interval, from, to,
                   last_millicpus(*step, own, to - from));
        add_series(memory, own.memory_bytes, own.interval, from, to, last_of(own.memory_bytes));
        add_series(power, own.milliwatts, own.interval, from, to, last_of(own.milliwatts));
        // Of whole GPUs, each step sees all that runs there. The first to have them lasts longest.
        if (own.gpu_percent.empty() || (std::exchange(has_gpus, true) && !step->gpu.memory_limit))
            continue;
        add_series(gpu, own.gpu_percent, own.interval, from, to, last_of(own.gpu_percent));
        add_series(gpu_memory, own.gpu_memory_bytes, own.interval, from, to,
                   last_of(own.gpu_memory_bytes));
    }
    Samples all{interval, cpu.means(), memory.means(), power.means()};
    if (has_gpus) {
        all.gpu_percent = gpu.means();
        all.gpu_memory_bytes = gpu_memory.means();
    }
    return all;
}

} // namespace corral::cli
