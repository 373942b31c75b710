#include "keeper/step/usage_series.h"

#include <cmath>
#include <numeric>
#include <tuple>

namespace corral {
namespace {

void halve(Samples::Series& series, bool by_peak) {
    Samples::Series halved;
    for (size_t i = 0; i + 1 < series.size(); i += 2) {
        const auto& [a, b] = std::tie(series[i], series[i + 1]);
        halved.push_back(a && b && !by_peak ? (*a + *b) / 2 : std::max(a, b));
    }
    series = std::move(halved);
}

} // namespace

void UsageSeries::add(const Reading& reading) {
    memory_peak_ = std::max(memory_peak_, reading.memory);
    point_memory_ = std::max(point_memory_, reading.memory);
    if (reading.watts)
        point_watts_.push_back(*reading.watts);
    if (reading.time - point_start_.time >= samples_.interval - period() / 2)
        close_point(reading);
}

void UsageSeries::close_point(const Reading& reading) {
    auto& cpu = samples_.millicpus.emplace_back();
    if (reading.cpu && point_start_.cpu)
        cpu = (*reading.cpu - *point_start_.cpu) * 1000 / (reading.time - point_start_.time);
    auto& memory = samples_.memory_bytes.emplace_back();
    if (point_memory_)
        memory = point_memory_->count();
    auto& power = samples_.milliwatts.emplace_back();
    if (!point_watts_.empty())
        power = std::llround(std::accumulate(point_watts_.begin(), point_watts_.end(), 0.0) * 1000 /
                             static_cast<double>(point_watts_.size()));
    point_start_ = reading;
    point_memory_.reset();
    point_watts_.clear();

    if (samples_.millicpus.size() == most_points) {
        halve(samples_.millicpus, false);
        halve(samples_.memory_bytes, true);
        halve(samples_.milliwatts, false);
        samples_.interval *= 2;
    }
}

} // namespace corral
