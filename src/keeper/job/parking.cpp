#include "keeper/job/parking.h"

#include "cgroup/cgroup.h"
#include "cgroup/usage.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

namespace corral {
namespace {

/// The keepers' own memory, and the kernel's for a small job. The system's reserve covers it.
constexpr Bytes uncounted_memory = mebibyte * 16;
constexpr Bytes reclaimed_at_once = mebibyte * 32;
/// Pages that are being written are freed only by a later call, and no event says when.
constexpr Usec writeback_pause = 20ms;
constexpr Usec longest_standstill = 2s;

/// The slice, its scopes, their tasks/, and each task's or command's own.
std::vector<std::string> cgroups_of_job(const std::string& slice) {
    namespace fs = std::filesystem;
    std::vector<std::string> paths{slice};
    std::error_code gone;
    for (fs::recursive_directory_iterator each(slice, gone), end; !gone && each != end;
         each.increment(gone)) {
        if (each->is_directory(gone))
            paths.push_back(each->path());
        if (each.depth() == 2)
            each.disable_recursion_pending();
    }
    return paths;
}

std::vector<Cgroup> tasks_of_job(const std::string& slice) {
    std::vector<Cgroup> all;
    for (const std::string& name : names_in(slice))
        if (auto tasks = name.ends_with(".scope") ? Cgroup::open(slice + "/" + name + "/tasks")
                                                  : std::nullopt)
            all.push_back(std::move(*tasks));
    return all;
}

bool stands_still(const Cgroup& tasks) {
    return tasks.number("cgroup.events", "frozen") == 1 || !tasks.populated();
}

void await_freeze(const Cgroup& tasks) {
    const Fd events = tasks.files().open("cgroup.events", O_RDONLY);
    pollfd change{events.get(), POLLPRI, 0};
    // The kernel drops the notice if the cgroup is removed.
    for (char seen[128]; pread(events.get(), seen, sizeof seen, 0) > 0 && !stands_still(tasks);)
        poll(&change, 1, 50);
}

/// False if the file is missing, or the kernel refuses.
bool try_writing(const std::string& path, const std::string& text) {
    const Fd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && write(file.get(), text.data(), text.size()) >= 0;
}

bool has_free_swap() {
    struct sysinfo system {};
    return sysinfo(&system) == 0 &&
           system.freeswap * system.mem_unit >= static_cast<uint64_t>(mebibyte.count());
}

} // namespace

Parking::Parking(EventLoop& loop, Reaper& reaper, std::string slice)
    : loop_(loop), reaper_(reaper), slice_(std::move(slice)) {
    for (const std::string& path : cgroups_of_job(slice_))
        if (const auto cgroup = Cgroup::open(path))
            if (const auto limit = cgroup->number("memory.swap.max");
                limit && try_writing(path + "/memory.swap.max", "max"))
                swap_limits_[path] = *limit;
}

void Parking::restore_limits() const {
    for (const auto& [path, limit] : swap_limits_)
        try_writing(path + "/memory.swap.max", std::to_string(limit));
}

std::optional<Bytes> Parking::resident() const {
    const auto slice = Cgroup::open(slice_);
    const auto bytes = slice ? read_resident_memory(*slice) : std::nullopt;
    return bytes ? std::optional(std::max(*bytes - uncounted_memory, Bytes(0))) : std::nullopt;
}

void Parking::park(Bytes goal, Usec within, std::function<void(std::optional<Bytes>)> done) {
    child_ = std::make_unique<TimedChild>(
        loop_, reaper_, within, [=, this] { push_out(goal, within); },
        [this, report = std::move(done)](const TimedChild::Result&) {
            report(std::ranges::all_of(tasks_of_job(slice_), stands_still) ? resident()
                                                                           : std::nullopt);
        });
}

/// In the child, since each write to memory.reclaim blocks.
void Parking::push_out(Bytes goal, Usec within) const {
    for (const Cgroup& tasks : tasks_of_job(slice_))
        await_freeze(tasks);
    const Cgroup slice{Directory(slice_)};
    const auto charged = [&] { return slice.number("memory.current").value_or(0); };
    const int64_t at_first = charged();
    const Usec began = monotonic_now();
    Usec last_gain = began;
    for (int64_t lowest = at_first;
         resident() > goal && has_free_swap() && slice.files().has("memory.reclaim");) {
        const Bytes amount =
            std::min(resident().value_or(goal) - goal + mebibyte, reclaimed_at_once);
        if (!try_writing(slice_ + "/memory.reclaim", std::to_string(amount.count())))
            std::this_thread::sleep_for(writeback_pause);
        const Usec now = monotonic_now();
        if (charged() < lowest - mebibyte.count()) {
            lowest = charged();
            last_gain = now;
        }
        const double pace = static_cast<double>(at_first - lowest) / to_seconds(now - began);
        const auto to_go = static_cast<double>((resident().value_or(goal) - goal).count());
        const bool is_too_slow =
            now - began > within / 4 && pace * to_seconds(began + within - now) < to_go;
        if (is_too_slow || now - last_gain > longest_standstill)
            return;
    }
}

} // namespace corral
