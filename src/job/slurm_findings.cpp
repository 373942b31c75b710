#include "job/slurm_findings.h"

#include "base/accrue.h"
#include "base/text.h"
#include "job/slurm_states.h"

#include <algorithm>
#include <csignal>
#include <tuple>

namespace corral {
namespace {

std::optional<int> srun_number(const std::string& step) {
    return to_integer<int>(step);
}

SlurmFindings::Failure failure_of(const Record& step) {
    SlurmFindings::Failure failure{
        {}, step.slurm_step_id.value_or(""), step.node, step.first_failed_rank, {},
        {}, step.end.value_or(0us)};
    const auto task = std::ranges::find(step.tasks, failure.rank, &TaskRecord::rank);
    if (task != step.tasks.end()) {
        failure.exit_code = task->outcome.exit_code;
        failure.signal = task->outcome.signal;
        if (step.start && task->elapsed)
            failure.time = *step.start + *task->elapsed;
    }
    if (!step.end)
        return {};
    if (step.state == State::Lost)
        failure.kind = step.reason == stepd_has_died ? FailureKind::StepdDied : FailureKind::Lost;
    else if (step.state == State::OutOfMemory)
        failure.kind = FailureKind::OutOfMemory;
    else if (step.state == State::Completed || !srun_number(failure.step))
        return {}; // A script's own failure is the job's exit code.
    else if (const int signal = failure.signal.value_or(0); signal == SIGKILL || signal == SIGTERM)
        failure.kind = FailureKind::Killed;
    else
        failure.kind = FailureKind::Failed;
    return failure;
}

void keep_more_telling(SlurmFindings::Failure& kept, const SlurmFindings::Failure& other) {
    const auto weight = [](const SlurmFindings::Failure& failure) {
        return std::tuple(failure.kind, srun_number(failure.step), -failure.time);
    };
    if (weight(other) > weight(kept))
        kept = other;
}

void keep_slower(SlurmFindings::Slowest& kept, SlurmFindings::Slowest other) {
    if (!other.step)
        return;
    if (!kept.step || other.elapsed > kept.elapsed)
        std::swap(kept, other);
    if (other.step == kept.step)
        kept.quickest =
            std::min(kept.quickest.value_or(kept.elapsed), other.quickest.value_or(other.elapsed));
}

void keep_longer(SlurmFindings::Stall& kept, const SlurmFindings::Stall& other) {
    if (other.time > kept.time)
        kept = other;
}

} // namespace

SlurmFindings SlurmFindings::of(const Record& record) {
    SlurmFindings findings = record.findings.value_or(SlurmFindings());
    if (record.slurm_step_id && !record.findings)
        findings.add_step(record);
    if (findings.worst_stall.kind)
        return findings;
    const Usage& usage = record.usage;
    for (const auto& [kind, time] :
         {std::pair(StallKind::Cpu, usage.cpu_stall), std::pair(StallKind::Io, usage.io_stall),
          std::pair(StallKind::Memory, usage.memory_stall)})
        keep_longer(findings.worst_stall, {kind, record.node, time.value_or(0us)});
    return findings;
}

void SlurmFindings::add_step(const Record& step) {
    keep_more_telling(failure, failure_of(step));
    const auto last = std::ranges::max_element(step.tasks, {}, &TaskRecord::elapsed);
    keep_slower(slowest, {srun_number(step.slurm_step_id.value_or("")), step.node,
                          last != step.tasks.end() && last->elapsed ? std::optional(last->rank)
                                                                    : std::nullopt,
                          step.elapsed.value_or(0us), std::nullopt});
}

void SlurmFindings::add_node(const SlurmFindings& other) {
    keep_more_telling(failure, other.failure);
    keep_slower(slowest, other.slowest);
    keep_longer(worst_stall, other.worst_stall);
    accrue(millicpus_needed, other.millicpus_needed);
    memory_needed = std::max(memory_needed, other.memory_needed);
    accrue(memory_held, other.memory_held);
    accrue(memory_used, other.memory_used);
    tasks = std::max(tasks, other.tasks);
}

} // namespace corral
