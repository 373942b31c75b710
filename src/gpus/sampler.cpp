#include "gpus/sampler.h"

#include "base/directory.h"
#include "base/error.h"
#include "gpus/survey.h"

#include <algorithm>

namespace corral {

GpuSample::Card GpuSampler::sample_nvidia(const Gpu& gpu) {
    GpuSample::Card card{{gpu.name}};
    if (!nvml_)
        nvml_.emplace();
    Nvml::Device device = nullptr;
    if (gpu.is_part)
        nvml_->require("nvmlDeviceGetHandleByUUID", gpu.uuid.value_or("").c_str(), &device);
    else
        nvml_->require("nvmlDeviceGetHandleByPciBusId_v2", gpu.pci_address.c_str(), &device);
    if (const auto memory = nvml_->memory_of(device))
        card.whole.memory = memory->used;
    if (gpu.is_part)
        return card; // NVML does not say how busy an instance is.

    card.whole.percent = nvml_->busy_percent(device);
    card.processes = nvml_->processes_on(device, Nvml::Work::Compute);
    if (!card.processes)
        return card;
    for (const GpuSample::Process& each : nvml_->processes_on(device, Nvml::Work::Graphics)
                                              .value_or(std::vector<GpuSample::Process>()))
        if (std::ranges::count(*card.processes, each.pid, &GpuSample::Process::pid) == 0)
            card.processes->push_back(each);
    uint64_t& since =
        seen_.try_emplace(gpu.name, (wall_now() - gpu_sample_interval).count()).first->second;
    if (auto percent = nvml_->percent_by_process(device, since)) {
        double sum = 0;
        for (GpuSample::Process& each : *card.processes)
            sum += each.percent.emplace((*percent)[each.pid]);
        // The card's own figure is of a moment, and misses what came in between.
        if (card.whole.percent == 0.0)
            card.whole.percent = std::min(sum, 100.0);
    }
    return card;
}

GpuSample GpuSampler::take(const std::vector<Gpu>& gpus) {
    GpuSample sample{monotonic_now(), {}};
    for (const Gpu& gpu : gpus) {
        try {
            if (!gpu.withheld)
                sample.cards.push_back(gpu.vendor == GpuVendor::Amd ? sample_amd(gpu, root_)
                                                                    : sample_nvidia(gpu));
        } catch (const Error&) { // The survey reports it.
        }
    }
    for (GpuSample::Card& card : sample.cards)
        if (card.processes)
            for (GpuSample::Process& each : *card.processes)
                each.cgroup =
                    cgroups_ + fact_in(format("{}/proc/{}/cgroup", root_, each.pid), "0::");
    return sample;
}

} // namespace corral
