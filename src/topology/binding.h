// Decides which CPUs and NUMA nodes each task of a step is bound to.
#pragma once

#include "topology/topology.h"

#include <array>
#include <optional>

namespace corral {

/// --cpu-bind, in srun's syntax.
struct CpuBind {
    enum class Kind { Automatic, None, Threads, Cores, Sockets, Ldoms, List };

    static CpuBind parse(std::string_view text);
    /// Every CPU that the list gives to the first `ntasks` ranks.
    CpuSet listed(int ntasks) const;

    Kind kind = Kind::Automatic;
    bool verbose = false;
    std::vector<CpuSet> list; ///< By rank, starting over when it runs out.
};

/// --mem-bind, in srun's syntax.
struct MemBind {
    enum class Kind { None, Local, List };

    static MemBind parse(std::string_view text);

    Kind kind = Kind::None;
    bool verbose = false;
    bool prefer = false;
    std::vector<CpuSet> list;
};

/// How consecutive ranks spread over sockets.
enum class Distribution { Block, Cyclic };

/// -m: "block", "cyclic", or srun's NODES:SOCKETS, of which one node needs only the second.
Distribution parse_distribution(std::string_view text);

struct BindingRequest {
    int ntasks = 1;
    std::optional<int> cpus_per_task;
    CpuBind cpu_bind;
    MemBind mem_bind;
    Distribution distribution = Distribution::Cyclic;
};

struct TaskBinding {
    CpuSet cpus;
    CpuSet numa_nodes; ///< Empty for the kernel's default policy.

    static void fields(auto& self, auto&& visit) {
        visit("cpus", self.cpus);
        visit("numa_nodes", self.numa_nodes);
    }
};

/// One binding a rank, all within `cpus`. Throws if a list names what the step does not have.
std::vector<TaskBinding> plan_binding(const Topology& topology, const CpuSet& cpus,
                                      const BindingRequest& request);

} // namespace corral
