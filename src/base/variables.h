// An environment as execve takes it: a list of NAME=value, in which a name may stand twice.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corral {

using Variables = std::vector<std::string>;

/// The first of that name, as getenv gives it.
std::optional<std::string> find_variable(const Variables& variables, std::string_view name);
void unset_variable(Variables& variables, std::string_view name);
/// Puts it last, and removes every other of that name.
void set_variable(Variables& variables, std::string_view name, std::string_view value);

} // namespace corral
