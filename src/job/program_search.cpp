#include "job/program_search.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/text_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace corral {
namespace {

int try_path(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) < 0 || access(path.c_str(), X_OK) < 0)
        return errno;
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

/// The file that execvp() would run, or else the errno that it would give.
std::pair<std::string, int> search(const std::string& program,
                                   const std::optional<std::string>& search_path) {
    if (program.find('/') != std::string::npos)
        return {program, try_path(program)};
    int worst = ENOENT;
    for (const std::string& folder : split(search_path.value_or("/bin:/usr/bin"), ':')) {
        const std::string path = (folder.empty() ? "." : folder) + "/" + program;
        const int result = try_path(path);
        if (result == 0)
            return {path, 0};
        worst = result == EACCES ? result : worst;
    }
    return {{}, worst};
}

} // namespace

int exit_status_for_exec(int error_number) {
    return error_number == ENOENT || error_number == ENOTDIR ? 127 : 126;
}

std::string describe_exec_failure(const std::string& program, int error_number) {
    std::string cause = describe_errno(error_number);
    if (error_number == ENOENT && program.find('/') == std::string::npos)
        cause = access(program.c_str(), F_OK) < 0
                    ? "it is not in PATH"
                    : format("it is not in PATH (for the one in this folder, write ./{0}, or queue "
                             "it with \"corral submit {0}\")",
                             shell_quote(program.substr(0, 128)));
    else if (error_number == ENOENT && access(program.c_str(), F_OK) == 0)
        cause = "its interpreter is missing (check its #! line)";
    return format("cannot run {}: {}", program.substr(0, 512), cause);
}

int predict_exec(const std::string& program, const std::optional<std::string>& search_path) {
    return search(program, search_path).second;
}

std::optional<std::string> script_fault(const std::string& program,
                                        const std::optional<std::string>& search_path) {
    const auto [path, failure] = search(program, search_path);
    const Fd file(failure == 0 ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
    char head[256]; // As much as the kernel looks at.
    const ssize_t size = file ? read(file.get(), head, sizeof head) : 0;
    try {
        require_runnable_head({head, static_cast<size_t>(std::max<ssize_t>(size, 0))});
        return std::nullopt;
    } catch (const Error& error) {
        return format("cannot run {}: {}", program.substr(0, 512), error.what());
    }
}

std::optional<std::string> search_path_of_environment() {
    const char* path = getenv("PATH");
    return path ? std::optional<std::string>(path) : std::nullopt;
}

} // namespace corral
