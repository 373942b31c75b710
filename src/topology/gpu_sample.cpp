#include "topology/gpu_sample.h"

#include "base/accrue.h"
#include "base/directory.h"
#include "base/fields.h"

#include <algorithm>

namespace corral {
namespace {

constexpr Usec oldest_sample = 5 * gpu_sample_interval;

GpuUse use_by(const std::string& cgroup, const GpuSample::Card& card) {
    if (!card.processes)
        return {card.whole.gpu};
    GpuUse own{card.whole.gpu, 0, Bytes(0)};
    bool is_alone = true;
    for (const GpuSample::Process& each : *card.processes) {
        if (each.cgroup != cgroup && !each.cgroup.starts_with(cgroup + "/")) {
            is_alone = false;
            continue;
        }
        own.memory =
            own.memory && each.memory ? std::optional(*own.memory + *each.memory) : std::nullopt;
        own.percent = own.percent && each.percent
                          ? std::optional(std::min(*own.percent + *each.percent, 100.0))
                          : std::nullopt;
    }
    // AMD's driver says only how busy the whole card is.
    if (!own.percent && (is_alone || card.whole.percent == 0.0))
        own.percent = card.whole.percent;
    return own;
}

} // namespace

std::optional<double> mean_percent(const std::vector<GpuUse>& uses) {
    std::optional<double> sum;
    double known = 0;
    for (const GpuUse& use : uses) {
        accrue(sum, use.percent);
        known += use.percent ? 1 : 0;
    }
    return sum ? std::optional(*sum / known) : std::nullopt;
}

std::optional<Bytes> total_memory(const std::vector<GpuUse>& uses) {
    std::optional<Bytes> sum;
    for (const GpuUse& use : uses)
        accrue(sum, use.memory);
    return sum;
}

GpuSample GpuSample::read() {
    try {
        auto sample = from_value<GpuSample>(parse_json(read_file(gpu_sample_path).value_or("{}")));
        return monotonic_now() - sample.time <= oldest_sample ? std::move(sample) : GpuSample();
    } catch (const Error&) {
        return {};
    }
}

std::vector<GpuUse> GpuSample::use_of(const std::vector<Gpu>& gpus,
                                      const std::optional<std::string>& cgroup) const {
    std::vector<GpuUse> uses;
    for (const Gpu& gpu : distinct(gpus)) {
        const auto card = std::ranges::find_if(
            cards, [&](const Card& each) { return each.whole.gpu == gpu.name; });
        uses.push_back(card == cards.end() ? GpuUse{gpu.name}
                       : cgroup            ? use_by(*cgroup, *card)
                                           : card->whole);
    }
    return uses;
}

} // namespace corral
