#include "cli/history/advice.h"

#include "base/format.h"
#include "base/text.h"
#include "cli/slurm_syntax.h"
#include "job/memory_need.h"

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

std::optional<double> minutes_needed(const Record& run) {
    if (!run.elapsed || (run.state != State::Completed && run.state != State::Timeout) ||
        run.slurm.state == "DEADLINE")
        return std::nullopt;
    return to_seconds(*run.elapsed) / 60 * (run.state == State::Timeout ? 2 : margin);
}

std::string size_flag(Bytes size) {
    const double mebibytes =
        static_cast<double>(size.count()) / static_cast<double>(mebibyte.count());
    return mebibytes > 4096 ? format("{}G", round_up(mebibytes / 1024, 1))
                            : format("{}M", round_up(mebibytes, mebibytes > 256 ? 64 : 8));
}

} // namespace

/// A share is for a run that leaves at least half of a card's memory and time to others.
bool Advice::learn_of_gpus(const Record& run) {
    const GpuFigures& gpu = run.gpu;
    // Samples come once a second, and say too little of a shorter run.
    const bool is_telling = run.state == State::Completed && gpu.used && run.elapsed >= 5s;
    if ((!is_telling && !gpu.has_overrun()) || !gpu.memory_peak || run.tally ||
        run.slurm.node_count > 1)
        return false;
    const Bytes peak = *gpu.memory_peak;
    const Bytes need = std::max(peak + Bytes(peak.count() / 4),
                                gpu.has_overrun() ? *gpu.memory_limit * 2 : gibibyte);
    const auto cards = std::ssize(run.gpus);
    // Work that fell between the samples has still left memory on the card.
    const int used = std::max(gpu.used.value_or(0), peak > mebibyte * 64 ? 1 : 0);
    gpus_ = std::max(gpus_.value_or(0), used);
    gpu_memory_ = std::max(gpu_memory_, std::optional(need));
    needs_whole_gpu_ =
        needs_whole_gpu_ || !gpu.memory_total ||
        need * cards * (gpu.memory_limit ? 1 : 2) > gpu.memory_total ||
        (!gpu.memory_limit && gpu.busy_percent.value_or(0) * static_cast<double>(cards) > 50);
    return true;
}

void Advice::learn_from(const Record& run, bool is_partial) {
    const auto cpus = is_partial ? std::nullopt : cpus_needed(run);
    const auto bytes = is_partial ? std::nullopt : memory_for_next(run);
    const auto minutes = minutes_needed(run);
    const bool tells_of_gpus = !is_partial && learn_of_gpus(run);
    teachers_ += cpus || bytes || minutes || tells_of_gpus;
    tasks_ = run.ntasks;
    for_slurm_ = run.slurm_job_id.has_value();
    cpus_per_task_ = std::max(cpus_per_task_, cpus);
    bytes_ = std::max(bytes_, bytes);
    memory_grows_ = memory_grows_ || !run.memory_steps.empty();
    minutes_ = std::max(minutes_, minutes);
}

std::string Advice::flags() const {
    std::vector<std::string> flags;
    if (cpus_per_task_ && tasks_ > 1)
        flags.push_back(format("-n {}", tasks_));
    if (cpus_per_task_)
        flags.push_back(format("-c {}", round_up(*cpus_per_task_ - 0.1, 1)));
    if (bytes_)
        flags.push_back("--mem " + (memory_grows_ ? "auto" : size_flag(*bytes_)));
    if (gpus_ == 1 && gpu_memory_ && !needs_whole_gpu_ && !for_slurm_)
        flags.push_back("--gpu-mem " + size_flag(*gpu_memory_));
    else if (gpus_)
        flags.push_back(format("--gpus {}", *gpus_));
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
