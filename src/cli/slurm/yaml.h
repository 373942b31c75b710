// Values as the block style of YAML, for --yaml.
#pragma once

#include "base/value.h"

#include <string>

namespace corral::cli::slurm {

/// What follows "key:" or "-". Each line that it adds starts with `indent`.
std::string as_yaml(const Value& value, const std::string& indent);

} // namespace corral::cli::slurm
