#include "helper/sweep/destinations.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace corral::sweep {
namespace {

/// Nothing unless it is a regular file.
std::optional<off_t> file_size(int fd) {
    struct stat status {};
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return status.st_size;
}

/// What one command adds to one stream. Unless it is kept, it is taken back where that can be done.
class Addition {
public:
    explicit Addition(int fd) : fd_(fd), start_(file_size(fd)) {}
    Addition(const Addition&) = delete;
    Addition& operator=(const Addition&) = delete;
    ~Addition() {
        // Not if someone else has written to the file meanwhile.
        if (start_ && added_ > 0 && file_size(fd_) == *start_ + added_ &&
            ftruncate(fd_, *start_) == 0)
            lseek(fd_, *start_, SEEK_SET);
    }

    void copy(int held, const std::string& name) {
        try {
            char buffer[64 << 10];
            for (off_t at = 0;
                 const ssize_t count = check(pread(held, buffer, sizeof buffer, at), "cannot read");
                 at += count)
                add({buffer, static_cast<size_t>(count)});
            // NFS reports a full disk only when a descriptor is closed.
            if (start_)
                check(close(Fd::duplicate(fd_).release()), "cannot close");
        } catch (const Error& error) {
            fail_with_errno(error.error_number(), "cannot write to " + name);
        }
    }
    void keep() { start_.reset(); }

private:
    void add(std::string_view data) {
        if (!start_)
            return write_all(fd_, data);
        while (!data.empty()) {
            const ssize_t written = check(write(fd_, data.data(), data.size()), "cannot write");
            added_ += written;
            data.remove_prefix(static_cast<size_t>(written));
        }
    }

    int fd_;
    std::optional<off_t> start_;
    off_t added_ = 0;
};

/// Those that name a descriptor would mean another one in this process.
bool names_regular_file(const std::string& path) {
    struct stat status {};
    return !path.starts_with("/dev/fd/") && !path.starts_with("/dev/std") &&
           !path.starts_with("/proc/") && stat(path.c_str(), &status) == 0 &&
           S_ISREG(status.st_mode);
}

} // namespace

Destinations::Destinations(const std::string& output_path, const std::string& error_path)
    : output_(take_over(STDOUT_FILENO, "stdout", output_path)),
      error_(take_over(STDERR_FILENO, "stderr", error_path)) {}

Destinations::Stream Destinations::take_over(int fd, const char* name, const std::string& path) {
    Fd file(names_regular_file(path) ? open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC) : -1);
    return {path.empty() ? name : path, file ? std::move(file) : Fd::duplicate(fd)};
}

void Destinations::pass_on(int held_output, int held_error) const {
    Addition output(output_.fd.get());
    if (held_output >= 0)
        output.copy(held_output, output_.name);
    Addition error(error_.fd.get());
    if (held_error >= 0)
        error.copy(held_error, error_.name);
    output.keep();
    error.keep();
}

} // namespace corral::sweep
