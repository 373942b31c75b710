#include "cli/jobs/output_files.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace corral::cli {

void give_up_root_for(uid_t uid) {
    if (geteuid() != 0 || uid == 0)
        return;
    const passwd* user = getpwuid(uid);
    if (!user)
        fail(ErrorKind::NotFound, "no user has the uid {}, as whom the output would be read", uid);
    check(initgroups(user->pw_name, user->pw_gid) | setgid(user->pw_gid) | setuid(uid),
          "cannot become {}", user->pw_name);
}

std::vector<std::string> last_lines_of(const std::string& path, size_t count) {
    constexpr off_t most_read = 16 << 10;
    struct stat status {};
    if (stat(path.c_str(), &status) < 0 || !S_ISREG(status.st_mode))
        return {};
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    std::string tail(most_read, '\0');
    const ssize_t size =
        pread(file.get(), tail.data(), tail.size(), std::max<off_t>(status.st_size - most_read, 0));
    tail.resize(static_cast<size_t>(std::max<ssize_t>(size, 0)));
    std::vector<std::string> lines;
    for (std::string& line : split(tail, '\n')) {
        line.erase(line.find_last_not_of("\r \t") + 1);
        std::ranges::replace(line, '\t', ' ');
        if (!line.empty()) // A progress bar draws each state over the last.
            lines.push_back(line.substr(line.rfind('\r') + 1));
    }
    lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(count, lines.size())));
    return lines;
}

void append_to_log(const std::string& path, std::string_view text) {
    const Fd file(check(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK),
                        "cannot open {}", path));
    if (struct stat status{}; fstat(file.get(), &status) < 0 || !S_ISREG(status.st_mode))
        fail_invalid("{} is no regular file", path);
    write_all(file.get(), text);
}

} // namespace corral::cli
