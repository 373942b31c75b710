#include "cli/run/own_streams.h"

#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::cli {
namespace {

constexpr std::string_view own_terminal = "/dev/tty";

std::optional<int> descriptor_named(std::string_view path) {
    for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"})
        if (path.starts_with(folder))
            return to_integer<int>(path.substr(folder.size()));
    for (const auto& [name, fd] :
         {std::pair{"/dev/stdin", 0}, {"/dev/stdout", 1}, {"/dev/stderr", 2}})
        if (path == name)
            return fd;
    return std::nullopt;
}

Fd take_own_stream(const Request& request, const char* flag, std::string& path) {
    const std::optional<int> fd = descriptor_named(path);
    if (!fd && path != own_terminal)
        return {};
    if (request.detach || request.streams.pty)
        fail_invalid("{} {} belongs to this command, so it does not go with {} (name a file)", flag,
                     path, request.detach ? "--detach" : "--pty");
    const std::string name = std::exchange(path, "all");
    if (!fd)
        return Fd(check(open(name.c_str(), O_RDWR | O_CLOEXEC), "cannot open {}", name));
    // corral's own descriptors are all close-on-exec, and no inherited one can be.
    if (fcntl(*fd, F_GETFD) != 0)
        fail_invalid("{} {}: no such descriptor is open", flag, name);
    return Fd::duplicate(*fd);
}

} // namespace

OwnStreams take_own_streams(Request& request) {
    Streams& streams = request.streams;
    OwnStreams own{take_own_stream(request, "--input", streams.input),
                   take_own_stream(request, "--output", streams.output),
                   take_own_stream(request, "--error", streams.error)};
    if (own[STDOUT_FILENO] && streams.error.empty())
        own[STDERR_FILENO] = Fd::duplicate(own[STDOUT_FILENO].get());
    return own;
}

} // namespace corral::cli
