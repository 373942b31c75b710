#include "job/record.h"

#include "base/accrue.h"
#include "base/program.h"
#include "base/variables.h"

#include <sys/wait.h>

namespace corral {

std::optional<std::string> Asked::other_flag(std::string_view name) const {
    return find_variable(other_flags, name);
}

Outcome Outcome::of(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return {std::nullopt, WTERMSIG(wait_status)};
    return {WEXITSTATUS(wait_status), std::nullopt};
}

Outcome Outcome::worst(const Outcome& a, const Outcome& b) {
    const auto highest = std::max(a.signal, b.signal);
    return {highest ? std::nullopt : std::max(a.exit_code, b.exit_code), highest};
}

std::optional<Usec> Tally::time_to_go(Usec elapsed) const {
    const int64_t ended = completed + failed;
    if (!total || ended == 0)
        return std::nullopt;
    // Those that run are taken to be half done.
    const double done = static_cast<double>(ended) + static_cast<double>(running) / 2;
    const double left = std::max(static_cast<double>(*total) - done, 0.0);
    return std::chrono::duration_cast<Usec>(
        std::min<std::chrono::duration<double>>(elapsed * (left / done), longest_duration));
}

std::string Record::label() const {
    if (array_job && array_index && !id.is_command())
        return format("{}_{}", *array_job, *array_index) +
               (id.is_step() ? format(".{}", id.step_number()) : "");
    if (!slurm_job_id)
        return id.text();
    const std::string job =
        slurm.array_job_id && slurm.array_task_id ? *slurm.array_job_id + "_" + *slurm.array_task_id
        : slurm.het_job_id && slurm.het_job_offset ? *slurm.het_job_id + "+" + *slurm.het_job_offset
                                                   : *slurm_job_id;
    return "slurm:" + job + (slurm_step_id ? "." + *slurm_step_id : "");
}

std::string Record::title() const {
    return id.is_command() ? id.title() : (id.is_step() ? "step " : "job ") + label();
}

void Record::take_grant(const Grant& grant) {
    cpus = grant.cpus | grant.held;
    allocated_cpus = grant.charged_cpus;
    memory_limit = grant.memory;
    memory_reserved = grant.memory_reserved;
    memory_steps = grant.memory_steps;
    gpus.clear();
    for (const Gpu& card : distinct(grant.gpus))
        gpus.push_back(card.name);
    if (grant.gpu_memory && !gpus.empty()) {
        gpu.memory_limit = *grant.gpu_memory * std::ssize(grant.gpus);
        gpu.share = static_cast<double>(grant.gpu_parts()) / parts_of_gpu;
    }
}

void Record::take_cause(const Cause& cause) {
    state = cause.state;
    reason = cause.reason;
    cancelled_by = cause.by;
    preempted = cause.grace ? std::optional(true) : std::nullopt;
    if (cause.outcome.ended())
        outcome = cause.outcome;
    else if (!outcome.ended() && state == State::Failed)
        outcome.exit_code = exit_corral_failed;
    else if (!outcome.ended())
        outcome.signal = state == State::Lost ? SIGKILL : SIGTERM;
}

void Record::join_slurm_job(const Record& job) {
    const std::optional<int> own_nodes = slurm.node_count;
    slurm = job.slurm;
    slurm.node_count = own_nodes;
    slurm.state.reset();
    restarts = job.restarts;
    slurm_account = job.slurm_account;
    labels = job.labels;
}

void Record::add_step(const Record& step) {
    accrue(usage.cpu_user, step.usage.cpu_user);
    accrue(usage.cpu_system, step.usage.cpu_system);
    accrue(usage.io_read, step.usage.io_read);
    accrue(usage.io_write, step.usage.io_write);
    accrue(usage.oom_kills, step.usage.oom_kills);
    accrue(usage.cpu_stall, step.usage.cpu_stall);
    accrue(usage.memory_stall, step.usage.memory_stall);
    accrue(usage.io_stall, step.usage.io_stall);
    usage.memory_peak = std::max(usage.memory_peak, step.usage.memory_peak);
    usage.pids_peak = std::max(usage.pids_peak, step.usage.pids_peak);
    memory_anon_peak = std::max(memory_anon_peak, step.memory_anon_peak);
    max_task_rss = std::max(max_task_rss, step.max_task_rss);
}

int Record::exit_status() const {
    switch (state) {
    case State::Timeout:
        return 124;
    case State::Lost:
        return exit_corral_failed;
    case State::OutOfMemory:
        return 128 + SIGKILL;
    default:
        return outcome.signal ? 128 + *outcome.signal
                              : outcome.exit_code.value_or(exit_corral_failed);
    }
}

template Value to_value(const Record&, Nulls);
template Record from_value(const Value&);
template Value changed_from_default(const Record&);

std::vector<std::string> abridge_command(const std::vector<std::string>& command) {
    std::vector<std::string> kept;
    size_t room = 16 << 10;
    for (const std::string& argument : command) {
        if (argument.size() >= room) {
            kept.push_back(argument.substr(0, room) + "…");
            break;
        }
        kept.push_back(argument);
        room -= argument.size() + 1;
    }
    return kept;
}

} // namespace corral
