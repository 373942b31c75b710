#include "job/program_search.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/text_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace corral {
namespace {

using Path = std::array<char, PATH_MAX>;

int try_path(const char* path) {
    struct stat status {};
    if (stat(path, &status) < 0 || access(path, X_OK) < 0)
        return errno;
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

int try_in(std::string_view folder, std::string_view program, Path& path) {
    if (folder.size() + program.size() + 2 > path.size())
        return ENAMETOOLONG;
    char* end = std::ranges::copy(folder, path.data()).out;
    end = std::fill_n(end, folder.empty() ? 0 : 1, '/');
    *std::ranges::copy(program, end).out = '\0';
    return try_path(path.data());
}

/// Finds the file that execvp() would run, or else gives the errno that it would. Each task does
/// so just after its fork, where a page of the heap would have to be copied first.
int search(std::string_view program, std::optional<std::string_view> search_path, Path& path) {
    if (program.find('/') != std::string::npos)
        return try_in({}, program, path);
    int worst = ENOENT;
    for (std::string_view rest = search_path.value_or("/bin:/usr/bin");;) {
        const std::string_view folder = rest.substr(0, rest.find(':'));
        const int result = try_in(folder.empty() ? "." : folder, program, path);
        worst = result == EACCES || result == 0 ? result : worst;
        if (result == 0 || folder.size() == rest.size())
            return worst;
        rest.remove_prefix(folder.size() + 1);
    }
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

int predict_exec(const std::string& program, std::optional<std::string_view> search_path) {
    Path path;
    return search(program, search_path, path);
}

std::optional<std::string> script_fault(const std::string& program,
                                        std::optional<std::string_view> search_path) {
    Path path;
    const Fd file(search(program, search_path, path) == 0 ? open(path.data(), O_RDONLY | O_CLOEXEC)
                                                          : -1);
    char head[256]; // As much as the kernel looks at.
    const ssize_t size = file ? read(file.get(), head, sizeof head) : 0;
    const std::string_view start(head, static_cast<size_t>(std::max<ssize_t>(size, 0)));
    try {
        if (!start.starts_with(ELFMAG))
            require_runnable_head(start);
        return std::nullopt;
    } catch (const Error& error) {
        return format("cannot run {}: {}", program.substr(0, 512), error.what());
    }
}

} // namespace corral
