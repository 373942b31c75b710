#include "cli/history/advice.h"

#include "base/format.h"
#include "base/text.h"
#include "cli/slurm_syntax.h"

#include <algorithm>
#include <cmath>

namespace corral::cli {
namespace {

constexpr double margin = 1.25;

int64_t round_up(double value, int64_t unit) {
    return std::max<int64_t>(static_cast<int64_t>(std::ceil(value / static_cast<double>(unit))),
                             1) *
           unit;
}

/// By its busiest stretch, not its mean: a job with a serial phase still needs its CPUs.
std::optional<double> cpus_needed(const Record& run) {
    if (!run.usage.cpu() || !(run.elapsed >= 1s) ||
        (run.state != State::Completed && run.state != State::Timeout))
        return std::nullopt;
    double busiest = to_seconds(*run.usage.cpu()) / to_seconds(*run.elapsed);
    if (run.slurm_job_id) {
        if (!run.findings || !run.findings->millicpus_needed || !run.findings->tasks)
            return std::nullopt;
        // Where Slurm does not confine a job, it can use more than it was given.
        return std::min(static_cast<double>(*run.findings->millicpus_needed) / 1000,
                        static_cast<double>(run.allocated_cpus)) /
               *run.findings->tasks;
    }
    for (const auto& point : run.samples ? run.samples->millicpus : Samples::Series())
        busiest = std::max(busiest, static_cast<double>(point.value_or(0)) / 1000);
    return busiest / run.ntasks;
}

/// Without a memory controller, only the largest process is known, however many there were.
std::optional<double> bytes_needed(const Record& run) {
    const std::optional<Bytes> peak = run.memory_needed();
    if (!peak)
        return std::nullopt;
    if (run.state == State::OutOfMemory)
        return 2.0 * static_cast<double>(run.memory_limit.value_or(*peak).count());
    return run.state == State::Completed
               ? std::optional(margin * static_cast<double>(peak->count()))
               : std::nullopt;
}

std::optional<double> minutes_needed(const Record& run) {
    if (!run.elapsed || (run.state != State::Completed && run.state != State::Timeout) ||
        run.slurm.state == "DEADLINE")
        return std::nullopt;
    return to_seconds(*run.elapsed) / 60 * (run.state == State::Timeout ? 2 : margin);
}

} // namespace

bool is_same_work(const Record& one, const Record& other) {
    // A name that nobody chose, like "python3", says too little.
    const bool is_named = !one.command.empty() && one.command[0] != one.name &&
                          !one.command[0].ends_with("/" + one.name);
    return one.uid == other.uid && one.name == other.name && one.ntasks == other.ntasks &&
           (is_named || one.command == other.command);
}

void Advice::learn_from(const Record& run, bool is_partial) {
    const auto cpus = is_partial ? std::nullopt : cpus_needed(run);
    const auto bytes = is_partial ? std::nullopt : bytes_needed(run);
    const auto minutes = minutes_needed(run);
    teachers_ += cpus || bytes || minutes;
    tasks_ = run.ntasks;
    for_slurm_ = run.slurm_job_id.has_value();
    cpus_per_task_ = std::max(cpus_per_task_, cpus);
    bytes_ = std::max(bytes_, bytes);
    minutes_ = std::max(minutes_, minutes);
}

std::string Advice::flags() const {
    std::vector<std::string> flags;
    if (cpus_per_task_ && tasks_ > 1)
        flags.push_back(format("-n {}", tasks_));
    if (cpus_per_task_)
        flags.push_back(format("-c {}", round_up(*cpus_per_task_ - 0.1, 1)));
    if (const double mebibytes = bytes_.value_or(0) / static_cast<double>(mebibyte.count()); bytes_)
        flags.push_back(mebibytes > 4096
                            ? format("--mem {}G", round_up(mebibytes / 1024, 1))
                            : format("--mem {}M", round_up(mebibytes, mebibytes > 256 ? 64 : 8)));
    if (minutes_ && for_slurm_)
        flags.push_back("-t " + format_clock(1min * round_up(*minutes_, *minutes_ > 180  ? 60
                                                                        : *minutes_ > 20 ? 5
                                                                                         : 1)));
    else if (minutes_)
        flags.push_back(*minutes_ > 180
                            ? format("-t {}h", round_up(*minutes_ / 60, 1))
                            : format("-t {}min", round_up(*minutes_, *minutes_ > 20 ? 5 : 1)));
    return join(flags, " ");
}

} // namespace corral::cli
