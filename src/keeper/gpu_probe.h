// Follows what a job, a step or a sweep's command does on its GPUs, and holds it to its share.
#pragma once

#include "base/event_loop.h"
#include "job/record.h"
#include "topology/gpu_sample.h"

#include <set>

namespace corral {

/// Adds samples up.
class GpuTally {
public:
    void add(const std::vector<GpuUse>& uses);
    /// The last sample has become too old to stand for the present.
    void note_silence() { latest_ = {}; }
    /// Since the last call. Samples come at their own pace, so if none is new, the last counts.
    std::pair<std::optional<double>, std::optional<Bytes>> take_mean_and_peak();
    void fill_in(GpuFigures& figures) const;

private:
    struct Span {
        double percent_sum = 0;
        int samples = 0;
        std::optional<Bytes> peak;

        std::optional<double> mean() const;
    };
    Span whole_;
    Span lately_;
    Span latest_;
    std::set<std::string> used_;
};

class GpuProbe {
public:
    using Overrun = std::function<void(Cause)>;

    /// `cgroup` is a directory. `overrun` is called once, and may destroy this object. Without it,
    /// a share is only measured.
    GpuProbe(EventLoop& loop, const Grant& grant, std::string cgroup, Overrun overrun = {});

    /// When it has come to hold others.
    void follow(std::vector<Gpu> gpus) { gpus_ = std::move(gpus); }
    GpuTally& tally() { return tally_; }
    void finish(Record& record);

private:
    void look();

    std::vector<Gpu> gpus_;
    std::optional<Bytes> share_;
    std::string cgroup_;
    Overrun overrun_;
    /// An earlier sample may show the GPU's last holder.
    Usec seen_ = monotonic_now();
    GpuTally tally_;
    Watch timer_;
};

} // namespace corral
