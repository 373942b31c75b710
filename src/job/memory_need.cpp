#include "job/memory_need.h"

#include <algorithm>
#include <bit>

namespace corral {

bool is_same_work(const Record& one, const Record& other) {
    // A name that nobody chose, like "python3", says too little.
    const bool is_named = !one.command.empty() && one.command[0] != one.name &&
                          !one.command[0].ends_with("/" + one.name);
    return one.uid == other.uid && one.name == other.name && one.ntasks == other.ntasks &&
           (is_named || one.command == other.command);
}

/// Without a memory controller, only the largest process is known, however many there were.
std::optional<Bytes> memory_for_next(const Record& run) {
    const std::optional<Bytes> peak = run.memory_needed();
    if (!peak)
        return std::nullopt;
    if (run.state == State::OutOfMemory && !run.gpu.has_overrun())
        return run.memory_limit.value_or(*peak) * 2;
    return run.state == State::Completed ? std::optional(*peak + Bytes(peak->count() / 4))
                                         : std::nullopt;
}

std::optional<Bytes> first_memory_limit(const Record& job, const std::vector<Record>& earlier) {
    constexpr int most_teachers = 5;
    // The same script, with other arguments, is the next best thing.
    for (const bool exactly : {true, false}) {
        std::optional<Bytes> most;
        int teachers = 0;
        for (const Record& run : earlier) {
            const bool is_alike =
                exactly ? run.command == job.command && run.ntasks == job.ntasks
                        : is_same_work(job, run) ||
                              (job.job_kind == JobKind::Batch && !run.command.empty() &&
                               run.command[0] == job.command.at(0));
            const auto need = is_alike ? memory_for_next(run) : std::nullopt;
            if (!need)
                continue;
            // What was too little for an earlier run no longer counts once one has got through.
            if (run.state == State::Completed || !most)
                most = std::max(most, need);
            if (++teachers == most_teachers)
                break;
        }
        if (most)
            return round_memory_up(std::max(*most, mebibyte * 64));
    }
    return std::nullopt;
}

Bytes round_memory_up(Bytes size) {
    const auto bytes = static_cast<uint64_t>(size.count());
    const uint64_t unit = std::max<uint64_t>(std::bit_floor(bytes) / 8, 16 << 20);
    return Bytes(static_cast<int64_t>((bytes + unit - 1) / unit * unit));
}

} // namespace corral
