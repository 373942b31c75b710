#include "base/fd.h"

#include "base/error.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace corral {

Fd Fd::duplicate(int fd) {
    return Fd(check(fcntl(fd, F_DUPFD_CLOEXEC, 3), "cannot duplicate descriptor {}", fd));
}

void Fd::reset(int fd) noexcept {
    const int saved = errno;
    if (fd_ >= 0)
        close(fd_);
    fd_ = fd;
    errno = saved;
}

std::vector<int> numbers_of(const std::vector<Fd>& fds) {
    std::vector<int> numbers;
    numbers.reserve(fds.size());
    for (const Fd& fd : fds)
        numbers.push_back(fd.get());
    return numbers;
}

Fd open_null() {
    return Fd(check(open("/dev/null", O_RDWR | O_CLOEXEC), "cannot open /dev/null"));
}

Pipe make_pipe() {
    int ends[2];
    check(pipe2(ends, O_CLOEXEC), "cannot make a pipe");
    return {Fd(ends[0]), Fd(ends[1])};
}

void widen_pipe(int fd) {
    constexpr int wide = 1 << 20;
    if (fcntl(fd, F_GETPIPE_SZ) < wide)
        fcntl(fd, F_SETPIPE_SZ, wide);
}

void set_nonblocking(int fd) {
    check(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK), "cannot set O_NONBLOCK");
}

void write_all(int fd, std::string_view data) {
    while (!data.empty()) {
        const ssize_t written = write(fd, data.data(), data.size());
        if (written < 0 && errno == EAGAIN) {
            pollfd room{fd, POLLOUT, 0};
            poll(&room, 1, -1);
        } else if (written >= 0 || errno != EINTR) {
            data.remove_prefix(static_cast<size_t>(check(written, "cannot write")));
        }
    }
}

std::string read_all(int fd, size_t limit) {
    std::string content;
    char buffer[4096];
    for (;;) {
        const ssize_t count = read(fd, buffer, sizeof buffer);
        if (count < 0 && errno == EINTR)
            continue;
        if (check(count, "cannot read") == 0)
            return content;
        content.append(buffer, static_cast<size_t>(count));
        if (content.size() > limit)
            fail(ErrorKind::LimitExceeded, "it is larger than {} bytes", limit);
    }
}

Fd make_memory_file(std::string_view content) {
    Fd file(check(memfd_create("corral", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                  "cannot make a file in memory"));
    write_all(file.get(), content);
    check(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL),
          "cannot seal a file in memory");
    lseek(file.get(), 0, SEEK_SET);
    return file;
}

void close_fds_except(std::initializer_list<int> keep, int first) {
    for (const int kept : keep) {
        if (kept > first)
            close_range(static_cast<unsigned>(first), static_cast<unsigned>(kept - 1), 0);
        first = std::max(first, kept + 1);
    }
    check(close_range(static_cast<unsigned>(first), ~0U, 0), "cannot close descriptors");
}

} // namespace corral
