#include "helper/sweep/command_output.h"

#include "protocol/stream_plan.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace corral::sweep {

CommandOutput::CommandOutput(std::string pattern, int shared, std::string scratch)
    : pattern_(std::move(pattern)), shared_(shared), scratch_(std::move(scratch)) {}

std::optional<std::string> CommandOutput::open(const Record& sweep, int index) {
    if (!pattern_.empty()) {
        const std::string name = expand_file_name(pattern_, sweep, index, Writer::Command);
        const std::string path = name.starts_with('/') ? name : sweep.cwd + "/" + name;
        constexpr int flags = O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY;
        file_.reset(
            check(::open(path.c_str(), flags, 0666), "cannot open the output file {}", path));
        return path;
    }
    if (!file_) {
        std::string path = scratch_ + "/output-XXXXXX";
        file_.reset(check(mkostemp(path.data(), O_APPEND | O_CLOEXEC), "cannot hold output in {}",
                          scratch_));
        unlink(path.c_str());
    }
    return std::nullopt;
}

bool CommandOutput::holds_any() const {
    struct stat status {};
    return pattern_.empty() && fstat(fd(), &status) == 0 && status.st_size > 0;
}

void CommandOutput::close() {
    if (!pattern_.empty())
        return file_.reset();
    char buffer[64 << 10];
    off_t at = 0;
    while (const ssize_t count = check(pread(fd(), buffer, sizeof buffer, at), "cannot read")) {
        write_all(shared_, {buffer, static_cast<size_t>(count)});
        at += count;
    }
    if (at > 0)
        check(ftruncate(fd(), 0), "cannot empty a file in {}", scratch_);
}

} // namespace corral::sweep
