// A GPU, its types, and the device policy that shuts a unit out of the others.
#pragma once

#include "base/bytes.h"
#include "base/cpu_set.h"

#include <sys/types.h>

#include <array>
#include <optional>

namespace corral {

enum class GpuVendor { Nvidia, Amd };

constexpr auto names_of(GpuVendor) {
    return std::to_array<std::string_view>({"nvidia", "amd"});
}

inline constexpr unsigned nvidia_major = 195;

struct DeviceNode {
    std::string path;
    unsigned major_number = 0;
    unsigned minor_number = 0;

    static void fields(auto& self, auto&& visit) {
        visit("path", self.path);
        visit("major", self.major_number);
        visit("minor", self.minor_number);
    }
};

/// What one job can be given: a card, a MIG instance or a partition. Whatever its driver has not
/// told is empty.
struct Gpu {
    std::string name; ///< After its device node: "nvidia0", "nvidia0-gi1-ci0", "renderD128".
    GpuVendor vendor = GpuVendor::Nvidia;
    std::string pci_address = {};
    CpuSet near_cpus = {};
    /// No other GPU has the first. The parts of a card may share the rest.
    std::vector<DeviceNode> nodes = {};
    std::optional<std::string> model = {};
    std::optional<std::string> uuid = {};
    std::optional<Bytes> memory = {};
    bool is_part = false;
    int number = 0; ///< Its place among the node's.
    /// ROCm counts the GPUs that it can open in this order.
    std::optional<int> kfd_node = {};
    /// Why no job gets it.
    std::optional<std::string> withheld = {};
    /// Its driver answers with errors.
    bool failed = false;
    /// The memory that is given out in shares. It is not set if the card cannot be shared.
    std::optional<Bytes> shareable = {};

    bool operator==(const Gpu& other) const { return name == other.name; }

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("vendor", self.vendor);
        visit("pci_address", self.pci_address);
        visit("near_cpus", self.near_cpus);
        visit("nodes", self.nodes);
        visit("model", self.model);
        visit("uuid", self.uuid);
        visit("memory_bytes", self.memory);
        visit("is_part", self.is_part);
        visit("number", self.number);
        visit("kfd_node", self.kfd_node);
        visit("withheld", self.withheld);
        visit("failed", self.failed);
        visit("shareable_bytes", self.shareable);
    }
};

/// Whether each word of the type is in the model, in any case, as one word or as several run
/// together. So "a100_80gb" and "rtx4090" find theirs, and "a10" finds no A100.
bool is_of_type(const Gpu& gpu, std::string_view type);

/// Those that the type names; with no type, all. A card's type names its parts only where no such
/// card is whole.
std::vector<Gpu> gpus_of_type(const std::vector<Gpu>& all, std::string_view type);

/// Slurm's unit for a share of a card.
inline constexpr Bytes shard_size = gibibyte;

inline int64_t shards_in(Bytes share) {
    return (share.count() + shard_size.count() - 1) / shard_size.count();
}

/// Each once, in their order.
std::vector<Gpu> distinct(const std::vector<Gpu>& gpus);

/// DeviceAllow= can only allow, so this lists every device there could be but the other GPUs.
/// `displays` are the devices that share a major number with GPUs, but belong to none.
std::vector<std::string> devices_allowed(const std::vector<Gpu>& all,
                                         const std::vector<Gpu>& granted,
                                         const std::vector<DeviceNode>& displays);

/// A process that computes on a GPU, and is in no job of corral's or Slurm's.
struct GpuOutsider {
    std::string gpu;
    pid_t pid = 0;
    uid_t uid = 0;
    /// Rounded up.
    std::optional<Bytes> memory = {};

    static void fields(auto& self, auto&& visit) {
        visit("gpu", self.gpu);
        visit("pid", self.pid);
        visit("uid", self.uid);
        visit("memory_bytes", self.memory);
    }
};

} // namespace corral
