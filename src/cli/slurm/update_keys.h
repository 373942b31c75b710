// The keys of "scontrol update JobId=", and what each becomes among corral's changes.
#pragma once

#include "base/value.h"
#include "cli/node_client.h"

#include <map>

namespace corral::cli::slurm {

struct Setting {
    std::string typed;
    std::string value;
};
/// By their keys in lower case.
using Settings = std::map<std::string, Setting>;

/// Whether their meaning depends on the job, as that of TimeLimit=+30 does.
bool depend_on_job(const Settings& settings);
/// As the bus's Update takes them. `job` may be null unless they depend on it.
Value changes_for(const Settings& settings, const View* job);

/// Slurm keeps some things for administrators, so a script may count on their refusal.
Error only_for_root(std::string_view corrals_command);

} // namespace corral::cli::slurm
