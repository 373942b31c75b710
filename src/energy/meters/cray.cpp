// The pm_counters of Cray XC and HPE Cray EX nodes.
#include "base/error.h"
#include "energy/sysfs.h"

namespace corral::energy {
namespace {

std::vector<Meter> find_counters(const Settings& settings) {
    const std::string directory = settings.sysfs + "/cray/pm_counters";
    std::vector<Meter> meters;
    for (const std::string& file : names_in(directory, "")) {
        const bool whole = file == "energy";
        if (!whole && !file.ends_with("_energy"))
            continue;
        const std::string name = whole ? "cray" : "cray_" + file.substr(0, file.rfind('_'));
        meters.push_back(
            {{name, whole ? Scope::Node : Scope::Detail, most_node_watts},
             [path = directory + "/" + file] { return Reading{.joules = sysfs::number(path)}; }});
    }
    if (meters.empty())
        fail(ErrorKind::NotFound, "no counter in {}", directory);
    return meters;
}

} // namespace

std::vector<MeterKind> cray_kinds(const std::string&) {
    return {{"cray", 10, "cray", find_counters}};
}

} // namespace corral::energy
