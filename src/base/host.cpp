#include "base/host.h"

#include "base/directory.h"
#include "base/paths.h"
#include "base/text.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace corral {
namespace {

std::optional<Usec> start_of(const std::string& unit) {
    // systemd keeps this link for as long as the unit runs.
    struct stat link {};
    if (lstat(("/run/systemd/units/invocation:" + unit).c_str(), &link) < 0)
        return std::nullopt;
    return std::chrono::seconds(link.st_mtime);
}

bool runs_or_is_enabled(const std::string& unit) {
    return start_of(unit) ||
           access(("/etc/systemd/system/multi-user.target.wants/" + unit).c_str(), F_OK) == 0;
}

/// A server that has retired its own Slurm may still have the slurm.conf.
bool is_of_living_slurm(const std::string& conf) {
    const std::string text = text_in(conf);
    if (text.empty())
        return false;
    const std::string own(cut(lowercase(host_name()), '.').first);
    for (const std::string& line : split(lowercase(text), '\n')) {
        const auto [key, value] = cut(line, '=');
        const std::string_view host = trim(value.substr(0, value.find_first_of(".(#")));
        if ((trim(key) == "slurmctldhost" || trim(key) == "controlmachine") &&
            (host == own || host == "localhost"))
            return runs_or_is_enabled("slurmctld.service");
    }
    return true;
}

} // namespace

std::string host_name() {
    utsname system{};
    uname(&system);
    return system.nodename;
}

std::string boot_id() {
    // A thread may outlast main().
    static const auto& id = *new std::string(text_in("/proc/sys/kernel/random/boot_id"));
    return id;
}

std::optional<Usec> start_of_slurmd() {
    return start_of("slurmd.service");
}

bool runs_slurmd() {
    return start_of_slurmd().has_value();
}

bool belongs_to_slurm() {
    return runs_or_is_enabled("slurmd.service");
}

bool submits_to_slurm() {
    // corral's own sbatch is a link into its folder.
    const auto is_slurms = [](const std::string& path) {
        std::error_code absent;
        const auto program = std::filesystem::canonical(path, absent);
        return !absent && program.filename() != "corral-slurm-command";
    };
    const std::string confs[] = {"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf",
                                 "/usr/local/etc/slurm.conf", in_slurm_prefix("etc/slurm.conf")};
    const std::string sbatches[] = {"/usr/bin/sbatch", "/usr/local/bin/sbatch",
                                    in_slurm_prefix("bin/sbatch")};
    return std::ranges::any_of(confs, is_of_living_slurm) &&
           std::ranges::any_of(sbatches, is_slurms);
}

std::string slurms_variable(const char* name) {
    return environment_or("SLURM_CLUSTER_NAME", "") == "corral" ? "" : environment_or(name, "");
}

} // namespace corral
