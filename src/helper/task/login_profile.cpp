#include "helper/task/login_profile.h"

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "helper/task/task_hooks.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

namespace corral {
namespace {

std::vector<std::string> variables_of(const std::string& shell,
                                      const std::vector<std::string>& seed) {
    // A dash before its name makes any shell a login shell. What its profile prints comes before
    // the first NUL.
    const HookResult result = run_hook(shell,
                                       {"-" + shell.substr(shell.rfind('/') + 1), "-c",
                                        "/usr/bin/printf '\\0'; exec /usr/bin/env -0"},
                                       &seed);
    std::vector<std::string> variables = split(result.output, '\0');
    if (result.status != 0 || variables.size() < 2)
        fail(ErrorKind::Failed,
             "your login shell, {}, did not give its variables (does its profile exit, or start "
             "another program?)",
             shell);
    variables.erase(variables.begin());
    return variables;
}

} // namespace

void add_login_variables() {
    const passwd* user = getpwuid(getuid());
    if (!user)
        fail(ErrorKind::NotFound, "uid {} has no account, and so no login shell", getuid());
    const std::string shell = user->pw_shell;
    const std::vector<std::string> seed{
        format("HOME={}", user->pw_dir), format("USER={}", user->pw_name),
        format("LOGNAME={}", user->pw_name), "SHELL=" + shell, "PATH=/usr/local/bin:/usr/bin:/bin"};
    std::vector<std::string> variables;
    try {
        variables = variables_of(shell, seed);
    } catch (const Error& error) {
        complain(error.what());
    }
    variables.insert(variables.end(), seed.begin(), seed.end());
    variables.emplace_back("TMPDIR=/tmp");
    for (const std::string& variable : variables)
        if (const auto [name, value] = cut(variable, '=');
            name != "PWD" && name != "SHLVL" && name != "_")
            setenv(std::string(name).c_str(), std::string(value).c_str(), 0);
}

} // namespace corral
