#include "cli/run/own_streams.h"

#include "base/error.h"
#include "base/text.h"
#include "protocol/client.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::cli {
namespace {

constexpr std::string_view own_terminal = "/dev/tty";

constexpr std::string_view descriptor_folders[] = {"/dev/fd/", "/proc/self/fd/"};

/// corral's own descriptors are all close-on-exec, and no inherited one can be.
bool is_inherited(int fd) {
    return fcntl(fd, F_GETFD) == 0;
}

/// The number after each mention of one of those folders, as in "--file=/dev/fd/63".
std::vector<int> descriptors_mentioned(std::string_view word) {
    std::vector<int> found;
    for (const std::string_view folder : descriptor_folders) {
        for (size_t at = 0; (at = word.find(folder, at)) != std::string_view::npos;) {
            at += folder.size();
            const size_t end = word.find_first_not_of("0123456789", at);
            found.push_back(to_integer<int>(word.substr(at, end - at)).value_or(-1));
        }
    }
    return found;
}

std::optional<int> descriptor_named(std::string_view path) {
    for (const std::string_view folder : descriptor_folders)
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
    if (!is_inherited(*fd))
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

std::set<int> named_descriptors(const std::vector<std::string>& command, bool detached) {
    std::set<int> named;
    for (size_t i = 1; i < command.size(); ++i)
        for (const int fd : descriptors_mentioned(command[i]))
            if (fd > STDERR_FILENO && is_inherited(fd))
                named.insert(fd);
    if (!named.empty() && detached)
        fail_invalid(
            "/dev/fd/{} belongs to this command, and a job that outlasts it cannot have it "
            "(name a file)",
            *named.begin());
    if (!named.empty() && *named.rbegin() > ClientWord::highest_lent)
        fail(ErrorKind::LimitExceeded, "a task can be given descriptors up to {}, but not {}",
             ClientWord::highest_lent, *named.rbegin());
    return named;
}

} // namespace corral::cli
