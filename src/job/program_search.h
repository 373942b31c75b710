// Whether a program can be run, and the shell's exit statuses for when it cannot.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace corral {

/// 127 if it was not found, or else 126.
int exit_status_for_exec(int error_number);
std::string describe_exec_failure(const std::string& program, int error_number);

/// The errno that execvp() would give this user, as far as can be told beforehand; or 0.
int predict_exec(const std::string& program, std::optional<std::string_view> search_path);

/// Why the program, if it is a script, cannot run as it was saved. The kernel would hand it to
/// /bin/sh instead, or say that something is missing which is there. It opens the file.
std::optional<std::string> script_fault(const std::string& program,
                                        std::optional<std::string_view> search_path);

} // namespace corral
