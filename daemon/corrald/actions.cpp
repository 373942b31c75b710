#include "actions.h"

#include "base/directory.h"
#include "base/host.h"
#include "base/text.h"

namespace corral::action {
namespace {

uid_t first_ordinary_uid() {
    for (const std::string& line : split(read_file("/etc/login.defs").value_or(""), '\n'))
        if (line.starts_with("UID_MIN"))
            return to_integer<uid_t>(trim(line.substr(7))).value_or(1000);
    return 1000;
}

} // namespace

bus::Action run(uid_t uid) {
    // From systemd's dynamic users up to "nobody".
    const bool reserved = uid >= 61184 && uid <= 65535;
    const bool under_slurm = runs_slurmd();
    return {"org.corral.run",
            under_slurm ? "run jobs here except through Slurm" : "run jobs on this node",
            {{"account", uid < first_ordinary_uid() || reserved ? "system" : "ordinary"},
             {"slurm", under_slurm ? "yes" : "no"}}};
}

} // namespace corral::action
