#include "keeper/step/process_facts.h"

#include "base/directory.h"
#include "base/format.h"
#include "base/text.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>

namespace corral {

/// It has to ignore SIGTTOU, to take the terminal back from its jobs.
bool is_interactive_shell(pid_t pid) {
    const std::string mask = fact_in(format("/proc/{}/status", pid), "SigIgn:");
    return (to_integer<uint64_t>(mask, 16).value_or(0) >> (SIGTTOU - 1) & 1) != 0;
}

/// By the links' names, since to follow one could hang on NFS. One that has closed its descriptors
/// is likely to be exiting, and is waited for too.
bool may_have_output(pid_t pid) {
    std::error_code closed;
    return std::filesystem::read_symlink(format("/proc/{}/fd/0", pid), closed) != "/dev/null" ||
           std::filesystem::read_symlink(format("/proc/{}/fd/1", pid), closed) != "/dev/null";
}

std::vector<pid_t> children_of_process(pid_t pid) {
    std::vector<pid_t> children;
    const std::string threads = format("/proc/{}/task/", pid);
    for (const std::string& thread : names_in(threads))
        for (const std::string& word : words(text_in(threads + thread + "/children")))
            if (const auto child = to_integer<pid_t>(word))
                children.push_back(*child);
    return children;
}

std::vector<pid_t> followers_of(pid_t leader, const Cgroup& cgroup) {
    std::vector<pid_t> found = cgroup.processes();
    std::erase_if(found, [&](pid_t pid) { return pid == leader || getpgid(pid) != leader; });
    return found;
}

std::string describe_processes(const std::vector<pid_t>& pids) {
    constexpr size_t most_looked_at = 16;
    std::set<std::string> names;
    for (size_t i = 0; i < std::min(pids.size(), most_looked_at); ++i)
        if (const auto name = read_file(format("/proc/{}/comm", pids[i])))
            names.insert(printable(trim(*name)));
    return format("{} {} ({})", pids.size(), pids.size() == 1 ? "process" : "processes",
                  join({names.begin(), names.end()}, ", "));
}

} // namespace corral
