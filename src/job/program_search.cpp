#include "job/program_search.h"

#include "base/error.h"
#include "base/text.h"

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

} // namespace

int exit_status_for_exec(int error_number) {
    return error_number == ENOENT || error_number == ENOTDIR ? 127 : 126;
}

std::string describe_exec_failure(const std::string& program, int error_number) {
    std::string cause = describe_errno(error_number);
    if (error_number == ENOENT && program.find('/') == std::string::npos)
        cause = "it is not in PATH";
    else if (error_number == ENOENT && access(program.c_str(), F_OK) == 0)
        cause = "its interpreter is missing (check its #! line, and for Windows line ends)";
    return format("cannot run {}: {}", program.substr(0, 512), cause);
}

int predict_exec(const std::string& program, const std::optional<std::string>& search_path) {
    if (program.find('/') != std::string::npos)
        return try_path(program);
    int worst = ENOENT;
    for (const std::string& folder : split(search_path.value_or("/bin:/usr/bin"), ':')) {
        const int result = try_path((folder.empty() ? "." : folder) + "/" + program);
        if (result == 0)
            return 0;
        worst = result == EACCES ? result : worst;
    }
    return worst;
}

} // namespace corral
