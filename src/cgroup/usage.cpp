#include "cgroup/usage.h"

#include "base/text.h"
#include "cgroup/cgroup.h"

namespace corral {
namespace {

template <class Unit>
std::optional<Unit> in(std::optional<int64_t> count) {
    return count ? std::optional(Unit(*count)) : std::nullopt;
}

/// The number in a line's "key=number".
std::optional<int64_t> assigned(std::string_view line, std::string_view key) {
    while (!line.empty()) {
        const auto [word, rest] = cut(line, ' ');
        if (const auto [name, value] = cut(word, '='); name == key)
            return to_integer<int64_t>(value);
        line = rest;
    }
    return std::nullopt;
}

/// Time in which some task waited for the resource: the first line of its pressure file.
std::optional<Usec> stall_in(const std::optional<std::string>& pressure) {
    return pressure ? in<Usec>(assigned(cut(*pressure, '\n').first, "total")) : std::nullopt;
}

/// LVM, RAID and their like pass each request down, where it is counted again.
bool is_stacked(std::string_view device) {
    const auto below =
        Directory::open_if_exists("/sys/dev/block/" + std::string(device) + "/slaves");
    return below && !below->list().empty();
}

void take_io(const std::optional<std::string>& content, Usage& usage) {
    if (!content)
        return;
    Bytes read;
    Bytes written;
    for (const std::string& line : split(*content, '\n')) {
        const auto line_read = assigned(line, "rbytes");
        const auto line_written = assigned(line, "wbytes");
        if (line.find("bytes=") == std::string::npos || is_stacked(cut(line, ' ').first))
            continue;
        if (!line_read || !line_written)
            return;
        read = read + Bytes(*line_read);
        written = written + Bytes(*line_written);
    }
    usage.io_read = read;
    usage.io_write = written;
}

Usage task_usage_from(auto read) {
    Usage usage;
    const std::string cpu = read("cpu.stat").value_or("");
    usage.cpu_user = in<Usec>(find_number(cpu, "user_usec"));
    usage.cpu_system = in<Usec>(find_number(cpu, "system_usec"));
    usage.memory_peak = in<Bytes>(to_counter(read("memory.peak").value_or("")));
    usage.oom_kills = find_number(read("memory.events").value_or(""), "oom_kill");
    return usage;
}

Usage usage_from(auto read) {
    Usage usage = task_usage_from(read);
    take_io(read("io.stat"), usage);
    usage.pids_peak = to_counter(read("pids.peak").value_or(""));
    usage.cpu_stall = stall_in(read("cpu.pressure"));
    usage.memory_stall = stall_in(read("memory.pressure"));
    usage.io_stall = stall_in(read("io.pressure"));
    return usage;
}

} // namespace

Usage read_task_usage(const Cgroup& cgroup) {
    return task_usage_from([&](const std::string& file) { return cgroup.files().read(file); });
}

Usage read_usage(const Cgroup& cgroup) {
    return usage_from([&](const std::string& file) { return cgroup.files().read(file); });
}

Usage SiblingsUsage::read(const Cgroup& cgroup) {
    const Directory& files = cgroup.files();
    return usage_from([&](const std::string& file) -> std::optional<std::string> {
        if (missing_.contains(file))
            return std::nullopt;
        auto content = files.read(file);
        // A cgroup that has been removed lacks all, and says nothing of the others.
        if (!content && !files.has(file) && files.has("cgroup.procs"))
            missing_.insert(file);
        return content;
    });
}

std::optional<Bytes> read_resident_memory(const Cgroup& cgroup) {
    std::optional<int64_t> bytes = cgroup.number("memory.current");
    if (!bytes)
        return std::nullopt;
    const std::string figures = cgroup.files().read("memory.stat").value_or("");
    for (const char* cache : {"active_file", "inactive_file", "slab_reclaimable"})
        *bytes -= find_number(figures, cache).value_or(0);
    return Bytes(std::max<int64_t>(*bytes, 0));
}

std::optional<MemoryUse> read_memory(const Cgroup& cgroup) {
    const std::string stat = cgroup.files().read("memory.stat").value_or("");
    const auto anon = find_number(stat, "anon");
    const auto shared = find_number(stat, "shmem");
    const auto total = cgroup.number("memory.current");
    if (!anon || !shared || !total)
        return std::nullopt;
    return MemoryUse{Bytes(*anon + *shared), Bytes(std::max<int64_t>(*total - *anon - *shared, 0))};
}

} // namespace corral
