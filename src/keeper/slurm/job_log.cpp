#include "keeper/slurm/job_log.h"

#include "base/journal.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace corral {

JobLog::JobLog(Fd file) {
    if (struct stat status{}; fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode))
        file_ = std::move(file);
}

std::vector<std::string> JobLog::paths() const {
    std::error_code none;
    const std::string path =
        std::filesystem::read_symlink(format("/proc/self/fd/{}", file_.get()), none);
    return none ? std::vector<std::string>() : std::vector{path};
}

void JobLog::say(const std::string& text) const {
    const std::string line = "corral: " + text + "\n";
    if (file_ &&
        (lseek(file_.get(), 0, SEEK_END) < 0 || write(file_.get(), line.data(), line.size()) < 0))
        log(Priority::Warning, "cannot write to the job's log: {}", text);
}

} // namespace corral
