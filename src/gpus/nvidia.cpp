// NVIDIA's cards by the driver's files in /proc, and their memory, instances and users by NVML.
#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"
#include "gpus/device_files.h"
#include "gpus/nvml.h"
#include "gpus/survey.h"

#include <algorithm>

namespace corral {
namespace {

class NvidiaSurveyor {
public:
    NvidiaSurveyor(GpuSurvey& survey, std::string root) : survey_(survey), root_(std::move(root)) {}

    /// Adds the card, or else its MIG instances. Throws, and adds nothing, if it does not answer.
    void add(Gpu card) {
        Nvml::Device device = nullptr;
        nvml_.require("nvmlDeviceGetHandleByPciBusId_v2", card.pci_address.c_str(), &device);
        describe(card, device);
        std::vector<std::pair<Gpu, Nvml::Device>> found;
        if (nvml_.is_in_mig_mode(device))
            found = instances_of(card, device);
        else
            found.emplace_back(card, device).first.shareable = shareable_memory(device);
        if (found.empty())
            fail(ErrorKind::Unavailable, "it is in MIG mode, and has no instance");
        for (const auto& [gpu, handle] : found) {
            survey_.gpus.push_back(gpu);
            if (const auto processes = nvml_.processes_on(handle, Nvml::Work::Compute))
                survey_.note_outsiders(root_, gpu, *processes);
        }
    }

private:
    std::string text_of(const char* function, Nvml::Device device) const {
        std::array<char, 97> text{};
        nvml_.require(function, device, text.data(), unsigned{text.size() - 1});
        return printable(text.data());
    }

    unsigned number_of(const char* function, Nvml::Device device) const {
        unsigned number = 0;
        nvml_.require(function, device, &number);
        return number;
    }

    void describe(Gpu& gpu, Nvml::Device device) const {
        gpu.model = text_of("nvmlDeviceGetName", device);
        gpu.uuid = text_of("nvmlDeviceGetUUID", device);
        const auto memory = nvml_.memory_of(device);
        gpu.memory = memory ? std::optional(memory->total) : std::nullopt;
    }

    /// The driver lets a process use an instance if it can open that instance's two such devices.
    DeviceNode capability(const std::string& name) const {
        std::optional<unsigned> major_number;
        for (const std::string& line : split(read_file(root_ + "/proc/devices").value_or(""), '\n'))
            if (const auto [number, driver] = cut(trim(line), ' '); driver == "nvidia-caps")
                major_number = to_integer<unsigned>(number);
        const auto minor_number = to_integer<unsigned>(
            fact_in(root_ + "/proc/driver/nvidia-caps/mig-minors", name + "/access "));
        if (!major_number || !minor_number)
            fail(ErrorKind::Unsupported, "the driver has no device for the MIG instance {}", name);
        return {format("/dev/nvidia-caps/nvidia-cap{}", *minor_number), *major_number,
                *minor_number};
    }

    std::vector<std::pair<Gpu, Nvml::Device>> instances_of(const Gpu& card,
                                                           Nvml::Device device) const {
        std::vector<std::pair<Gpu, Nvml::Device>> instances;
        const unsigned most = number_of("nvmlDeviceGetMaxMigDeviceCount", device);
        for (unsigned index = 0; index < most; ++index) {
            const char* const get = "nvmlDeviceGetMigDeviceHandleByIndex";
            Nvml::Device handle = nullptr;
            const int status = nvml_.call(get, device, index, &handle);
            if (status == Nvml::not_found)
                continue;
            nvml_.check_status(get, status);
            const unsigned outer = number_of("nvmlDeviceGetGpuInstanceId", handle);
            const unsigned inner = number_of("nvmlDeviceGetComputeInstanceId", handle);
            const std::string path = format("gpu{}/gi{}", card.nodes.at(0).minor_number, outer);
            Gpu part = card;
            part.name = format("{}-gi{}-ci{}", card.name, outer, inner);
            part.is_part = true;
            part.nodes.insert(part.nodes.begin(),
                              {capability(format("{}/ci{}", path, inner)), capability(path)});
            describe(part, handle);
            instances.emplace_back(std::move(part), handle);
        }
        return instances;
    }

    /// Only a card that takes several processes at once, and says what each has, can be shared.
    std::optional<Bytes> shareable_memory(Nvml::Device device) const {
        const auto memory = nvml_.memory_of(device);
        const auto computing = nvml_.processes_on(device, Nvml::Work::Compute);
        unsigned compute_mode = 0;
        nvml_.call("nvmlDeviceGetComputeMode", device, &compute_mode);
        if (!memory || !computing || compute_mode != 0)
            return std::nullopt;
        // A desktop has its memory for good, and so counts as no outsider.
        Bytes displayed;
        for (const auto& each : nvml_.processes_on(device, Nvml::Work::Graphics)
                                    .value_or(std::vector<GpuSample::Process>()))
            if (std::ranges::count(*computing, each.pid, &GpuSample::Process::pid) == 0 &&
                !is_in_job(root_, each.pid))
                displayed = displayed + each.memory.value_or(Bytes(0));
        return std::max(memory->total - memory->reserved - round_gpu_memory_up(displayed),
                        Bytes(0));
    }

    GpuSurvey& survey_;
    std::string root_;
    Nvml nvml_;
};

std::vector<Gpu> nvidia_cards(const std::string& root) {
    std::vector<Gpu> cards;
    const std::string listing = root + "/proc/driver/nvidia/gpus/";
    for (const std::string& address : names_in(listing)) {
        const std::string information = read_file(listing + address + "/information").value_or("");
        const auto number = to_integer<unsigned>(fact_among(information, "Device Minor:"));
        if (!number)
            continue;
        Gpu& card = cards.emplace_back(nvidia_card(root, *number, address));
        if (const std::string model = fact_among(information, "Model:"); !model.empty())
            card.model = printable(model);
        // It is all question marks until the card has been started once.
        if (const std::string uuid = fact_among(information, "GPU UUID:");
            !uuid.empty() && uuid.find('?') == std::string::npos)
            card.uuid = printable(uuid);
        if (fact_among(information, "GPU Excluded:") == "Yes")
            card.withheld = "the driver excludes it";
    }
    return cards;
}

bool has_instances(const std::string& root, const Gpu& card) {
    return !names_in(format("{}/proc/driver/nvidia/capabilities/gpu{}/mig", root,
                            card.nodes.at(0).minor_number))
                .empty();
}

} // namespace

void survey_nvidia(GpuSurvey& survey, const std::string& root, bool with_nvml) {
    std::vector<Gpu> cards = nvidia_cards(root);
    std::optional<NvidiaSurveyor> surveyor;
    std::string lack = "NVML is starting";
    try {
        if (with_nvml && !cards.empty())
            surveyor.emplace(survey, root);
    } catch (const Error& error) {
        lack = error.what();
    }
    for (Gpu& card : cards) {
        try {
            if (surveyor && !card.withheld) {
                surveyor->add(card);
                continue;
            }
            if (has_instances(root, card))
                card.withheld = "its MIG instances are unknown: " + lack;
        } catch (const Error& error) {
            card.withheld = error.what();
            card.failed = error.kind() != ErrorKind::Unsupported;
        }
        survey.gpus.push_back(card);
    }
}

} // namespace corral
