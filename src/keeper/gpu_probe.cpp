#include "keeper/gpu_probe.h"

#include "base/accrue.h"
#include "base/format.h"

#include <algorithm>
#include <cmath>
#include <csignal>

namespace corral {

std::optional<double> GpuTally::Span::mean() const {
    return samples > 0 ? std::optional(std::floor(10 * percent_sum / samples + 0.5) / 10)
                       : std::nullopt;
}

void GpuTally::add(const std::vector<GpuUse>& uses) {
    const std::optional<double> percent = mean_percent(uses);
    latest_ = {};
    for (Span* span : {&whole_, &lately_, &latest_}) {
        span->percent_sum += percent.value_or(0);
        span->samples += percent ? 1 : 0;
        span->peak = std::max(span->peak, total_memory(uses));
    }
    for (const GpuUse& use : uses)
        if (use.percent > 0)
            used_.insert(use.gpu);
}

std::pair<std::optional<double>, std::optional<Bytes>> GpuTally::take_mean_and_peak() {
    const Span span = std::exchange(lately_, {});
    return {span.samples > 0 ? span.mean() : latest_.mean(), span.peak ? span.peak : latest_.peak};
}

void GpuTally::fill_in(GpuFigures& figures) const {
    figures.busy_percent = whole_.mean();
    figures.memory_peak = whole_.peak;
    if (figures.busy_percent)
        figures.used = static_cast<int>(used_.size());
}

GpuProbe::GpuProbe(EventLoop& loop, const Grant& grant, std::string cgroup, Overrun overrun)
    : gpus_(grant.gpus), share_(grant.gpu_memory), cgroup_(std::move(cgroup)),
      overrun_(std::move(overrun)),
      timer_(loop.every(gpu_sample_interval / 2, [this] { look(); })) {}

void GpuProbe::look() {
    const GpuSample sample = GpuSample::read();
    if (sample.cards.empty())
        tally_.note_silence();
    if (sample.time <= seen_)
        return;
    seen_ = sample.time;
    const auto uses = sample.use_of(gpus_, share_ ? std::optional(cgroup_) : std::nullopt);
    tally_.add(uses);
    if (!share_ || !overrun_)
        return;
    for (const GpuUse& use : uses) {
        const Bytes limit = *share_ * std::ranges::count(gpus_, use.gpu, &Gpu::name);
        if (use.memory > limit)
            return std::exchange(overrun_, {})(
                {State::OutOfMemory,
                 format("it took more than its share of the GPU {} (limit {}, peak {})", use.gpu,
                        limit, *use.memory),
                 {},
                 {{}, SIGKILL}});
    }
}

void GpuProbe::finish(Record& record) {
    timer_.reset();
    tally_.fill_in(record.gpu);
    record.gpu.memory_total.reset();
    for (const Gpu& gpu : distinct(gpus_))
        accrue(record.gpu.memory_total, gpu.memory);
    if (share_)
        record.gpu.confinement = record.gpu.memory_peak ? "watchdog" : "none";
}

} // namespace corral
