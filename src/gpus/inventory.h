// The node's GPUs as corrald knows them, without a call to any driver.
#pragma once

#include "gpus/survey.h"

namespace corral {

inline constexpr const char* excluded_by_setting = "ExcludeGPUs= names it";

struct GpuInventory {
    std::vector<Gpu> offered;
    std::vector<Gpu> withheld;
    std::vector<DeviceNode> displays;
    std::vector<GpuOutsider> outsiders;
    /// The words of ExcludeGPUs= that name no GPU.
    std::vector<std::string> unknown_names;

    static void fields(auto& self, auto&& visit) {
        visit("offered", self.offered);
        visit("withheld", self.withheld);
        visit("displays", self.displays);
        visit("outsiders", self.outsiders);
    }
};

/// The last survey, and with it any card that has a device file but has yet to be surveyed.
/// `excluded` are names, PCI addresses or UUIDs. A card's name or address covers its parts.
GpuInventory take_gpu_inventory(const std::vector<std::string>& excluded,
                                const std::string& root = {});

} // namespace corral
