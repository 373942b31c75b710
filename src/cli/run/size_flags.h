// The flags that give a size by way of another: for each task, GPU or node.
#pragma once

#include "cli/flags.h"
#include "job/request.h"

namespace corral::cli {

class SizeFlags {
public:
    void add(Flags& flags, Request& request);
    /// After parsing: works out the request's tasks, CPUs, GPUs and memory.
    void finish(Request& request) const;

    std::optional<Bytes> memory_per_gpu;

private:
    void finish_gpus(Request& request) const;

    std::optional<int> gpus_per_task_;
    std::optional<int> cpus_per_gpu_;
    std::optional<int> ntasks_per_gpu_;
    std::optional<int> least_cpus_;
};

Flags::Setter count_setter(std::optional<int>& target, int least, int most);

struct GpuWish {
    int count = 0;
    std::string type;
    /// Of a share.
    std::optional<Bytes> memory = {};

    /// --gpus: a list of [TYPE:]N.
    static GpuWish parse(std::string_view text);
    /// --gres: "none", or a list of gpu[:TYPE][:N], or shard[:TYPE][:N].
    static GpuWish parse_gres(std::string_view text);

    std::string text() const;
    void put_in(Resources& asked) const;
};

} // namespace corral::cli
