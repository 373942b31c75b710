// What runs on the GPUs at one moment. corral-gpus leaves it in a file, and renews that for as long
// as anyone reads it. So no reader ever waits for a driver.
#pragma once

#include "base/duration.h"
#include "topology/gpu.h"

namespace corral {

inline constexpr const char* gpu_sample_path = "/run/corral-gpus/sample";
inline constexpr Usec gpu_sample_interval = 1s;

/// What a job, a step or a command does on one GPU. What the driver does not tell is null.
struct GpuUse {
    std::string gpu;
    std::optional<double> percent = {};
    std::optional<Bytes> memory = {};

    static void fields(auto& self, auto&& visit) {
        visit("gpu", self.gpu);
        visit("percent", self.percent);
        visit("memory_bytes", self.memory);
    }
};

/// Over those that are known.
std::optional<double> mean_percent(const std::vector<GpuUse>& uses);
std::optional<Bytes> total_memory(const std::vector<GpuUse>& uses);

struct GpuSample {
    struct Process {
        pid_t pid = 0;
        std::optional<Bytes> memory = {};
        std::optional<double> percent = {};
        /// Its directory.
        std::string cgroup = {};

        static void fields(auto& self, auto&& visit) {
            visit("pid", self.pid);
            visit("memory_bytes", self.memory);
            visit("percent", self.percent);
            visit("cgroup", self.cgroup);
        }
    };
    struct Card {
        GpuUse whole;
        /// Null if the driver does not list them.
        std::optional<std::vector<Process>> processes = {};

        static void fields(auto& self, auto&& visit) {
            GpuUse::fields(self.whole, visit);
            visit("processes", self.processes);
        }
    };

    /// It has no card if the file is missing or stale, as while a driver hangs.
    static GpuSample read();

    /// Of whole GPUs, all that runs there counts, as a container may be in another cgroup. With
    /// `cgroup`, they are shared, and only the processes in or below it count.
    std::vector<GpuUse> use_of(const std::vector<Gpu>& gpus,
                               const std::optional<std::string>& cgroup) const;

    /// When the drivers were asked, on the monotonic clock.
    Usec time{};
    std::vector<Card> cards;

    static void fields(auto& self, auto&& visit) {
        visit("time_usec", self.time);
        visit("cards", self.cards);
    }
};

} // namespace corral
