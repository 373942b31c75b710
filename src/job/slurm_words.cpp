#include "job/slurm_words.h"

#include "base/text.h"

namespace corral {

std::optional<int> slurm_step_number(const Record& step) {
    const bool leader_counts = step.job_kind.value_or(JobKind::Step) == JobKind::Step;
    const int number = step.id.step_number() - (leader_counts ? 0 : 1);
    return number >= 0 ? std::optional(number) : std::nullopt;
}

std::string slurm_step_name(const Record& step) {
    if (const auto number = slurm_step_number(step))
        return std::to_string(*number);
    return step.job_kind == JobKind::Batch ? "batch" : "interactive";
}

std::string slurm_ending_line(const Record& step, State state, bool preempted, Usec now) {
    const std::string id = format("{}.{}", step.id.job(), slurm_step_name(step));
    if (state == State::OutOfMemory)
        return format("{}Detected 1 oom_kill event in StepId={}", slurms_voice, id);
    if (state != State::Cancelled && state != State::Timeout && state != State::Requeued)
        return {};
    return format("{}*** {} ON {} CANCELLED AT {}{} ***", slurms_voice,
                  slurm_step_number(step) ? "STEP " + id : "JOB " + step.id.job().text(),
                  cut(step.node, '.').first, format_time(now),
                  preempted                  ? " DUE TO PREEMPTION"
                  : state == State::Timeout  ? " DUE TO TIME LIMIT"
                  : state == State::Requeued ? " DUE TO JOB REQUEUE"
                                             : "");
}

} // namespace corral
