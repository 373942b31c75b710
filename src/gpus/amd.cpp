// AMD's GPUs as ROCm finds them: each is a node of the compute driver's topology, be it a card, a
// die of an MI250 or a partition of an MI300.
#include "base/directory.h"
#include "base/format.h"
#include "base/text.h"
#include "gpus/device_files.h"
#include "gpus/survey.h"

namespace corral {
namespace {

uint64_t property(std::string_view properties, const std::string& name) {
    return to_integer<uint64_t>(fact_among(properties, name + " ")).value_or(0);
}

/// The bits of the function, or those above the bus, may hold the number of a partition.
std::string address_of(std::string_view properties) {
    const uint64_t location = property(properties, "location_id");
    return format("{:04x}:{:02x}:{:02x}.0", property(properties, "domain"), location >> 8 & 0xff,
                  location >> 3 & 0x1f);
}

std::vector<GpuSample::Process> processes_on(const Gpu& gpu, const std::string& root) {
    const std::string kfd = root + "/sys/class/kfd/kfd";
    const std::string id =
        text_in(format("{}/topology/nodes/{}/gpu_id", kfd, gpu.kfd_node.value_or(-1)));
    std::vector<GpuSample::Process> processes;
    // A process has such a file for every GPU that it can open.
    for (const std::string& name : names_in(kfd + "/proc"))
        if (const auto bytes =
                to_integer<int64_t>(text_in(format("{}/proc/{}/vram_{}", kfd, name, id)));
            bytes > 0 && bytes < pebibyte.count() && to_integer<pid_t>(name))
            processes.push_back({*to_integer<pid_t>(name), Bytes(*bytes)});
    return processes;
}

} // namespace

void survey_amd(GpuSurvey& survey, const std::string& root) {
    const std::string kfd = root + "/sys/class/kfd/kfd";
    for (const std::string& number : names_in(kfd + "/topology/nodes")) {
        const std::string node = kfd + "/topology/nodes/" + number;
        const std::string properties = read_file(node + "/properties").value_or("");
        Gpu gpu = amd_card(root, format("renderD{}", property(properties, "drm_render_minor")),
                           address_of(properties));
        if (gpu.nodes.empty())
            continue; // A CPU.
        const std::string device = root + "/sys/bus/pci/devices/" + gpu.pci_address;
        const std::string mode = text_in(device + "/current_compute_partition");
        const uint64_t target = property(properties, "gfx_target_version");
        gpu.is_part = !mode.empty() && mode != "SPX";
        // Only server cards have a product's name.
        gpu.model = printable(
            trim(format("{} gfx{}{:x}{:x} {}", text_in(device + "/product_name"), target / 10'000,
                        target / 100 % 100, target % 100, gpu.is_part ? mode : "")));
        if (const uint64_t id = property(properties, "unique_id"))
            gpu.uuid = format("GPU-{:016x}", id);
        if (const auto size =
                to_integer<int64_t>(fact_in(node + "/mem_banks/0/properties", "size_in_bytes ")))
            gpu.memory = Bytes(*size);
        gpu.kfd_node = to_integer<int>(number);
        if (!gpu.is_part)
            gpu.shareable = gpu.memory;
        survey.note_outsiders(root, gpu, processes_on(gpu, root));
        survey.gpus.push_back(std::move(gpu));
    }
}

GpuSample::Card sample_amd(const Gpu& gpu, const std::string& root) {
    GpuSample::Card card{{gpu.name}, processes_on(gpu, root)};
    // The card's figures are not those of one of its partitions.
    if (gpu.is_part) {
        card.whole.memory = Bytes(0);
        for (const GpuSample::Process& each : *card.processes)
            card.whole.memory = *card.whole.memory + *each.memory;
        return card;
    }
    const std::string device = root + "/sys/bus/pci/devices/" + gpu.pci_address;
    card.whole.percent = to_integer<int>(text_in(device + "/gpu_busy_percent"));
    if (const auto used = to_integer<int64_t>(text_in(device + "/mem_info_vram_used"));
        used >= 0 && used < pebibyte.count())
        card.whole.memory = Bytes(*used);
    return card;
}

} // namespace corral
