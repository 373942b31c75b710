#include "topology/gpu.h"

#include "base/enum_names.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <set>

namespace corral {
namespace {

constexpr unsigned character_majors = 512;
constexpr unsigned nvidia_modeset_minor = 254;
constexpr unsigned nvidia_control_minor = 255;

std::vector<std::string> words_of_model(std::string_view model) {
    std::string text = lowercase(model);
    for (char& letter : text)
        if (letter == '_' || letter == '-' || letter == '.')
            letter = ' ';
    return words(text);
}

} // namespace

bool is_of_type(const Gpu& gpu, std::string_view type) {
    const std::vector<std::string> model = words_of_model(gpu.model.value_or(""));
    std::set<std::string> runs{std::string(name_of(gpu.vendor))};
    for (size_t first = 0; first < model.size(); ++first) {
        std::string run;
        for (size_t last = first; last < model.size(); ++last)
            runs.insert(run += model[last]);
    }
    return std::ranges::all_of(words_of_model(type),
                               [&](const std::string& word) { return runs.contains(word); });
}

std::vector<Gpu> gpus_of_type(const std::vector<Gpu>& all, std::string_view type) {
    std::vector<Gpu> named = all;
    if (type.empty())
        return named;
    std::erase_if(named, [&](const Gpu& gpu) { return !is_of_type(gpu, type); });
    if (!std::ranges::all_of(named, &Gpu::is_part))
        std::erase_if(named, [](const Gpu& gpu) { return gpu.is_part; });
    return named;
}

std::vector<Gpu> distinct(const std::vector<Gpu>& gpus) {
    std::vector<Gpu> once;
    for (const Gpu& gpu : gpus)
        if (std::ranges::count(once, gpu) == 0)
            once.push_back(gpu);
    return once;
}

std::vector<std::string> devices_allowed(const std::vector<Gpu>& all,
                                         const std::vector<Gpu>& granted,
                                         const std::vector<DeviceNode>& displays) {
    std::set<unsigned> gpu_majors;
    for (const Gpu& gpu : all)
        for (const DeviceNode& node : gpu.nodes)
            gpu_majors.insert(node.major_number);

    std::set<std::string> allowed{"block-*"};
    const auto allow = [&](unsigned major_number, unsigned minor_number) {
        allowed.insert(format("/dev/char/{}:{}", major_number, minor_number));
    };
    for (unsigned number = 1; number < character_majors; ++number)
        if (!gpu_majors.contains(number))
            allowed.insert(format("char-{}", number));
    for (const DeviceNode& node : displays)
        allow(node.major_number, node.minor_number);
    // It leads to no card by itself. Without it NVML fails, where it should count no GPU.
    if (gpu_majors.contains(nvidia_major))
        allow(nvidia_major, nvidia_control_minor);
    for (const Gpu& gpu : granted) {
        for (const DeviceNode& node : gpu.nodes)
            allow(node.major_number, node.minor_number);
        if (gpu.vendor == GpuVendor::Nvidia)
            allow(nvidia_major, nvidia_modeset_minor);
    }
    return {allowed.begin(), allowed.end()};
}

} // namespace corral
