// scribe SEED FILE: copies FILE to stdout in pieces of any size, each by one of the ways that
// programs have, and kills itself the moment that it is done.
#include <fcntl.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

ssize_t by_write(int from, int to, size_t size) {
    std::vector<char> piece(size);
    const ssize_t count = read(from, piece.data(), size);
    for (ssize_t sent = 0; sent < count;) {
        pollfd room{to, POLLOUT, 0}; // The caller's own descriptor may be non-blocking.
        poll(&room, 1, -1);
        const ssize_t more = write(to, piece.data() + sent, static_cast<size_t>(count - sent));
        if (more < 0 && errno != EAGAIN)
            return -1;
        sent += std::max<ssize_t>(more, 0);
    }
    return count;
}

/// As "echo >/dev/stdout" does.
ssize_t by_reopening(int from, size_t size) {
    const int again = open("/dev/stdout", O_WRONLY | O_TRUNC);
    const ssize_t count = again < 0 ? -1 : by_write(from, again, size);
    close(again);
    return count;
}

} // namespace

int main(int argc, char** argv) {
    const int from = argc == 3 ? open(argv[2], O_RDONLY) : -1;
    struct stat status {};
    if (fstat(from, &status) < 0)
        return 2;
    std::mt19937 random(static_cast<unsigned>(std::atoi(argv[1]) + status.st_size));
    for (auto left = static_cast<size_t>(status.st_size); left > 0;) {
        const size_t size = std::min<size_t>(left, 1 + random() % (size_t{2} << random() % 18));
        ssize_t count = -1;
        switch (random() % 5) {
        case 0:
            count = splice(from, nullptr, STDOUT_FILENO, nullptr, size, 0);
            break;
        case 1:
            count = sendfile(STDOUT_FILENO, from, nullptr, size);
            break;
        case 2:
            count = copy_file_range(from, nullptr, STDOUT_FILENO, nullptr, size, 0);
            break;
        case 3:
            count = by_reopening(from, size);
            break;
        default:
            break;
        }
        // Not every destination takes every way, and programs then fall back to this one.
        if (count <= 0 && (count = by_write(from, STDOUT_FILENO, size)) <= 0)
            return 1;
        left -= static_cast<size_t>(count);
    }
    raise(SIGKILL);
}
