// The settings of an sshd that serves one user inside their job.
#pragma once

#include "base/variables.h"

namespace corral::cli {

struct SshdSettings {
    std::string user;
    std::string host_key;
    /// A file of keys, beside the usual ones.
    std::string more_keys;
    /// The job's. sshd would give a session none of them.
    Variables environment;
};

std::string sshd_config(const SshdSettings& settings);

} // namespace corral::cli
