// What runs in a task's own process, before and after its command.
#pragma once

#include <string>
#include <vector>

namespace corral {

struct HookResult {
    int status = 0;
    std::string output;
};

/// Waits for it. Without an environment, it has this process's, and its stderr.
HookResult run_hook(const std::string& program, const std::vector<std::string>& words,
                    const std::vector<std::string>* environment = nullptr);

/// Obeys its lines "export NAME=value", "unset NAME" and "print TEXT". Throws if it fails.
void run_task_prolog(const std::string& program);

/// Becomes the command; or with an epilog, ends as the command did once that has run too.
[[noreturn]] void run_task(const std::vector<std::string>& command, const std::string& epilog);

} // namespace corral
