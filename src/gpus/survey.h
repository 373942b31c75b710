// What corral-gpus learns from the drivers, and leaves in a file for corrald.
#pragma once

#include "topology/gpu_sample.h"

#include <sys/types.h>

namespace corral {

inline constexpr const char* gpu_survey_path = "/run/corral-gpus/survey";

struct GpuSurvey {
    int version = 1;
    std::vector<Gpu> gpus;
    std::vector<GpuOutsider> outsiders;

    /// Notes those of the processes that are in no job, by `root`'s /proc.
    void note_outsiders(const std::string& root, const Gpu& gpu,
                        const std::vector<GpuSample::Process>& processes);

    static void fields(auto& self, auto&& visit) {
        visit("version", self.version);
        visit("gpus", self.gpus);
        visit("outsiders", self.outsiders);
    }
};

/// Coarsely, so that not each allocation outside a job is news.
Bytes round_gpu_memory_up(Bytes size);
bool is_in_job(const std::string& root, pid_t pid);

// Each looks in `root`'s /dev, /proc and /sys, and can block for as long as its driver likes.

/// Without NVML it is quick, but knows no memory, process or MIG instance.
void survey_nvidia(GpuSurvey& survey, const std::string& root, bool with_nvml);
void survey_amd(GpuSurvey& survey, const std::string& root);
GpuSample::Card sample_amd(const Gpu& gpu, const std::string& root);

} // namespace corral
