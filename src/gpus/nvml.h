// NVIDIA's management library, declared here so that building needs no part of CUDA.
#pragma once

#include "topology/gpu_sample.h"

#include <map>
#include <optional>

namespace corral {

/// Holds the driver open for as long as it lives. Every call can block.
class Nvml {
public:
    using Device = struct OpaqueDevice*;
    static constexpr int success = 0;
    static constexpr int not_supported = 3;
    static constexpr int not_found = 6;
    static constexpr int insufficient_size = 7;
    static constexpr int function_not_found = 13;

    /// Throws if the library is missing, or does not start.
    Nvml();
    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;
    ~Nvml() { call("nvmlShutdown"); }

    template <class... Args>
    int call(const char* name, Args... args) const {
        const auto function = reinterpret_cast<int (*)(Args...)>(find(name));
        return function ? function(args...) : function_not_found;
    }

    template <class... Args>
    void require(const char* name, Args... args) const {
        check_status(name, call(name, args...));
    }

    void check_status(const char* name, int status) const;

    bool is_in_mig_mode(Device device) const;

    struct Memory {
        Bytes total;
        Bytes used; ///< Without what the driver reserves for itself.
        Bytes reserved = {};
    };
    std::optional<Memory> memory_of(Device device) const;
    std::optional<double> busy_percent(Device device) const;

    enum class Work { Compute, Graphics };
    /// Null if the driver does not list them. It sets only their PIDs and memory.
    std::optional<std::vector<GpuSample::Process>> processes_on(Device device, Work work) const;
    /// How busy each process has kept the card since that time, which is then moved on. One that
    /// has done nothing is left out.
    std::optional<std::map<pid_t, double>> percent_by_process(Device device, uint64_t& since) const;

private:
    void* find(const char* name) const;
    template <class Item>
    int list(std::vector<Item>& items, auto&& ask) const;

    void* library_;
};

} // namespace corral
