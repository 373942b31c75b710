// RAPL on Intel and AMD processors, through the kernel's powercap class.
#include "base/error.h"
#include "energy/sysfs.h"

namespace corral::energy {
namespace {

/// Cores lie inside their package, and psys overlaps everything. DRAM is listed under a package
/// but is no part of its count.
Scope scope_of(const std::string& zone) {
    return zone.starts_with("package-") || zone == "dram" ? Scope::Processors : Scope::Detail;
}

std::vector<Meter> find_zones(const Settings& settings) {
    const std::string powercap = settings.sysfs + "/class/powercap/";
    std::vector<Meter> meters;
    // The colon leaves out intel-rapl-mmio:*, which shows the same zones again.
    for (const std::string& entry : names_in(powercap, "intel-rapl:")) {
        const std::string zone = text_in(powercap + entry + "/name");
        const std::string parent = entry.substr(0, entry.rfind(':'));
        std::string name = "rapl_" + zone;
        if (parent != "intel-rapl")
            name = format("rapl_{}_{}", text_in(powercap + parent + "/name"), zone);
        const double range =
            sysfs::number_if_any(powercap + entry + "/max_energy_range_uj").value_or(0) / 1e6;
        const double most = zone.starts_with("psys") ? most_node_watts : most_package_watts;
        meters.push_back(sysfs::energy_meter({name, scope_of(zone), most, range},
                                             powercap + entry + "/energy_uj"));
    }
    if (meters.empty())
        fail(ErrorKind::NotFound, "no zone in {}/class/powercap", settings.sysfs);
    return meters;
}

} // namespace

std::vector<MeterKind> rapl_kinds(const std::string&) {
    return {{"rapl", 90, "rapl", find_zones}};
}

} // namespace corral::energy
