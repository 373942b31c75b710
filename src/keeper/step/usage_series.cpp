#include "keeper/step/usage_series.h"

#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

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

std::optional<int64_t> count_in(std::optional<Bytes> size) {
    return size ? std::optional(size->count()) : std::nullopt;
}

std::optional<int64_t> mean_of(const std::vector<double>& values, double scale) {
    if (values.empty())
        return std::nullopt;
    return std::llround(std::accumulate(values.begin(), values.end(), 0.0) * scale /
                        static_cast<double>(values.size()));
}

} // namespace

void UsageSeries::add(const Reading& reading) {
    memory_peak_ = std::max(memory_peak_, reading.memory);
    point_memory_ = std::max(point_memory_, reading.memory);
    if (reading.watts)
        point_watts_.push_back(*reading.watts);
    point_gpu_memory_ = std::max(point_gpu_memory_, reading.gpu_memory);
    if (reading.gpu_percent)
        point_gpu_percent_.push_back(*reading.gpu_percent);
    if (reading.time - point_start_.time >= samples_.interval - period() / 2)
        close_point(reading);
}

void UsageSeries::close_point(const Reading& reading) {
    auto& cpu = samples_.millicpus.emplace_back();
    if (reading.cpu && point_start_.cpu)
        cpu = (*reading.cpu - *point_start_.cpu) * 1000 / (reading.time - point_start_.time);
    samples_.memory_bytes.push_back(count_in(std::exchange(point_memory_, {})));
    samples_.milliwatts.push_back(mean_of(std::exchange(point_watts_, {}), 1000));
    samples_.gpu_percent.push_back(mean_of(std::exchange(point_gpu_percent_, {}), 1));
    samples_.gpu_memory_bytes.push_back(count_in(std::exchange(point_gpu_memory_, {})));
    point_start_ = reading;

    if (samples_.millicpus.size() == most_points) {
        halve(samples_.millicpus, false);
        halve(samples_.memory_bytes, true);
        halve(samples_.milliwatts, false);
        halve(samples_.gpu_percent, false);
        halve(samples_.gpu_memory_bytes, true);
        samples_.interval *= 2;
    }
}

} // namespace corral
