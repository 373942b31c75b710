#include "gpus/inventory.h"

#include "base/directory.h"
#include "base/fields.h"
#include "base/text.h"
#include "gpus/device_files.h"

#include <algorithm>
#include <cstring>

namespace corral {
namespace {

bool has_device(const Gpu& gpu, const std::string& path) {
    return std::ranges::count(gpu.nodes, path, &DeviceNode::path) > 0;
}

bool is_named_by(const Gpu& gpu, const std::string& word) {
    // lspci leaves out the domain, and nvidia-smi gives it eight digits.
    const std::string address = lowercase(word);
    const bool by_address = !gpu.pci_address.empty() &&
                            (address == gpu.pci_address || "0000:" + address == gpu.pci_address ||
                             address == "0000" + gpu.pci_address);
    return by_address || word == gpu.name || word == gpu.uuid || has_device(gpu, word) ||
           has_device(gpu, "/dev/" + word) || has_device(gpu, "/dev/dri/" + word);
}

GpuSurvey last_survey(const std::string& root) {
    try {
        const auto text = read_file(root + gpu_survey_path);
        return text ? from_value<GpuSurvey>(parse_json(*text)) : GpuSurvey();
    } catch (const Error&) {
        return {}; // The device files still keep jobs apart.
    }
}

} // namespace

GpuInventory take_gpu_inventory(const std::vector<std::string>& excluded, const std::string& root) {
    GpuSurvey survey = last_survey(root);
    GpuDeviceFiles files = list_gpu_device_files(root);
    std::vector<Gpu>& all = survey.gpus;
    for (Gpu& card : files.cards)
        if (std::ranges::none_of(
                all, [&](const Gpu& gpu) { return has_device(gpu, card.nodes[0].path); }))
            all.push_back(std::move(card));
    std::ranges::sort(all, [](const Gpu& left, const Gpu& right) {
        return strverscmp(left.name.c_str(), right.name.c_str()) < 0;
    });

    GpuInventory inventory{
        {}, {}, std::move(files.displays), std::move(survey.outsiders), excluded};
    int number = 0;
    for (Gpu& gpu : all) {
        gpu.number = number++;
        for (const std::string& word : excluded) {
            if (!is_named_by(gpu, word))
                continue;
            gpu.withheld = excluded_by_setting;
            std::erase(inventory.unknown_names, word);
        }
        if (gpu.withheld)
            std::erase_if(inventory.outsiders,
                          [&](const GpuOutsider& outsider) { return outsider.gpu == gpu.name; });
        (gpu.withheld ? inventory.withheld : inventory.offered).push_back(std::move(gpu));
    }
    return inventory;
}

} // namespace corral
