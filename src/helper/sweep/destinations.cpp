#include "helper/sweep/destinations.h"

#include "base/error.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>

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
            off_t at = 0;
            while (const ssize_t count =
                       check(pread(held, buffer, sizeof buffer, at), "cannot read")) {
                add({buffer, static_cast<size_t>(count)});
                at += count;
            }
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

} // namespace

Destinations::Destinations(const std::string& output_path, const std::string& error_path)
    : output_{output_path.empty() ? "stdout" : output_path, Fd::duplicate(STDOUT_FILENO)},
      error_{error_path.empty() ? "stderr" : error_path, Fd::duplicate(STDERR_FILENO)} {}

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
