// An owned file descriptor, and whole reads and writes on one. All are close-on-exec.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace corral {

class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(other.release()) {}
    Fd& operator=(Fd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~Fd() { reset(); }

    static Fd duplicate(int fd);

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int release() { return std::exchange(fd_, -1); }
    void reset(int fd = -1) noexcept;

private:
    int fd_ = -1;
};

std::vector<int> numbers_of(const std::vector<Fd>& fds);

Fd open_null();

struct Pipe {
    Fd read;
    Fd write;
};

Pipe make_pipe();

/// Makes room for 1 MiB, if it is a pipe that has less and the kernel allows it.
void widen_pipe(int fd);

void set_nonblocking(int fd);

/// Writes all of it, waiting for room even if someone else made the descriptor non-blocking.
void write_all(int fd, std::string_view data);

/// Reads to the end; more than `limit` bytes is an error.
std::string read_all(int fd, size_t limit);

/// A sealed in-memory file, positioned at its start.
Fd make_memory_file(std::string_view content);

/// For a forked child: closes everything above stderr that is not listed. The list is in order,
/// and may hold -1.
void close_fds_except(std::initializer_list<int> keep, int first = 3);

} // namespace corral
