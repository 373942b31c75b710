#include "corrald/users/caller.h"

#include "base/directory.h"
#include "base/io_priority.h"
#include "base/text.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

namespace corral {
namespace {

/// The real, effective, saved and file system ids in that line of /proc/PID/status.
std::vector<std::string> ids_in(std::string_view status, std::string_view label) {
    const size_t start = std::min(status.find(format("\n{}:", label)), status.size());
    return words(cut(cut(status.substr(start), ':').second, '\n').first);
}

/// 0 if it cannot be read, which must not pass for the higher priority of -1.
int niceness_of(pid_t pid) {
    errno = 0;
    const int nice = getpriority(PRIO_PROCESS, static_cast<id_t>(pid));
    return errno == 0 ? nice : 0;
}

/// -1 is unlimited, and so the highest.
int64_t lower_limit(int64_t one, int64_t other) {
    return static_cast<int64_t>(std::min(static_cast<uint64_t>(one), static_cast<uint64_t>(other)));
}

} // namespace

uint64_t start_time_of(uid_t uid, pid_t pid) {
    constexpr size_t place_after_name = 19;
    const auto process = Directory::open_if_exists(format("/proc/{}", pid));
    const std::string stat = process ? process->read("stat").value_or("") : "";
    const auto cells = words(stat.substr(stat.rfind(')') + 1));
    if (cells.size() <= place_after_name ||
        ids_in(process->read("status").value_or(""), "Uid") != std::vector(4, std::to_string(uid)))
        fail(ErrorKind::AccessDenied, "process {} is hidden, gone, or not uid {}'s", pid, uid);
    return to_integer<uint64_t>(cells[place_after_name]).value();
}

std::vector<int64_t> parse_limits(std::string_view table) {
    constexpr size_t name_width = 26;
    std::vector<int64_t> limits;
    for (const std::string& line : split(cut(table, '\n').second, '\n')) {
        const auto cells = words(line.substr(std::min(name_width, line.size())));
        for (size_t i = 0; i < 2 && cells.size() >= 2 && limits.size() < 2UL * RLIM_NLIMITS; ++i)
            limits.push_back(to_integer<int64_t>(cells[i]).value_or(-1));
    }
    return limits;
}

std::vector<int64_t> bound_limits(const std::vector<int64_t>& asked, std::vector<int64_t> own) {
    for (size_t soft = 0, hard = 1; hard < std::min(asked.size(), own.size());
         soft += 2, hard += 2) {
        own[hard] = lower_limit(asked[hard], own[hard]);
        own[soft] = lower_limit(asked[soft], own[hard]);
    }
    return own;
}

bool inherit_from_caller(Context& context, uid_t uid, pid_t pid) {
    if (context.caller)
        fail_invalid("unknown option \"caller\"");
    // The files of one open folder are of one process, even if its number is used again.
    const auto process = Directory::open_if_exists(format("/proc/{}", pid));
    Caller caller{.nice = niceness_of(pid),
                  .scheduling_policy = sched_getscheduler(pid),
                  .io_priority = io_priority_of(pid)};
    const auto limits = parse_limits(process ? process->read("limits").value_or("") : "");
    const std::string status = process ? process->read("status").value_or("") : "";
    if (status.empty() && (pid <= 0 || kill(pid, 0) == 0 || errno == EPERM))
        return false;

    const auto groups = ids_in(status, "Gid");
    if (limits.empty() || groups.empty() ||
        (uid != 0 && ids_in(status, "Uid") != std::vector(4, std::to_string(uid))))
        fail(ErrorKind::AccessDenied,
             "a job takes its limits from the process that connected to the bus, and that has "
             "ended or changed its user (connect again)");
    caller.group = to_integer<gid_t>(groups[0]).value();
    context.caller = caller;
    context.rlimits = bound_limits(context.rlimits, limits);
    return true;
}

} // namespace corral
