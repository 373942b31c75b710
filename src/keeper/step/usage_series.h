// Keeps a bounded series of a step's use over time, however long it runs.
#pragma once

#include "job/record.h"

namespace corral {

struct Reading {
    Usec time{}; ///< Since the start.
    std::optional<Usec> cpu;
    std::optional<Bytes> memory;
    std::optional<double> watts;
    std::optional<double> gpu_percent = {};
    std::optional<Bytes> gpu_memory = {};
};

/// Once it has 64 points it merges them in pairs: use and power by their mean, memory by its peak.
class UsageSeries {
public:
    static constexpr size_t most_points = 64;

    /// When to take the next reading: in 1 s at first, and never in more than 8 s.
    Usec period() const { return std::min<Usec>(samples_.interval, 8s); }
    void add(const Reading& reading);

    const Samples& samples() const { return samples_; }
    std::optional<Bytes> memory_peak() const { return memory_peak_; }

private:
    void close_point(const Reading& reading);

    Samples samples_;
    std::optional<Bytes> memory_peak_;
    Reading point_start_{0us, 0us, {}, {}};
    std::optional<Bytes> point_memory_;
    std::optional<Bytes> point_gpu_memory_;
    std::vector<double> point_watts_;
    std::vector<double> point_gpu_percent_;
};

} // namespace corral
