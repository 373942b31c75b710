#include "keeper/slurm/job_facts.h"

#include "base/text.h"
#include "job/signal_names.h"
#include "job/slurm_states.h"

#include <algorithm>

namespace corral {
namespace {

/// Between the clocks of the node and of the controller. A job waits longer for its next run.
constexpr Usec clock_tolerance = 1min;

Cause slurms_verdict(State state, const slurm::Answer& answer) {
    // Slurm's database has the exit code as of the moment at which the job got its state. If
    // Slurm ended it, the script had none yet.
    Cause cause{state, "Slurm ended it as " + answer.state, {}, {0, {}}};
    if (answer.state == "FAILED") {
        // A status of 1 is no signal, but Slurm's own failure to launch.
        const int status = answer.wait_status == 1 ? 1 << 8 : answer.wait_status;
        cause.outcome = Outcome::of(status);
        cause.reason = "it " + describe_wait_status(status);
    } else if (state == State::OutOfMemory) {
        cause.outcome = {{}, slurms_oom_signal};
    } else if (state == State::Completed) {
        cause.reason.clear();
    }
    return cause;
}

} // namespace

void SlurmJobFacts::take_step(const slurm::Registration& registration, const Status& step) {
    Record& record = job_.record;
    Grant& grant = job_.grant.value();
    cores_ = std::max(cores_, registration.job_cores);
    if (registration.job_memory)
        grant.memory = registration.job_memory;
    for (const Gpu& gpu : step.grant.value().gpus)
        if (std::ranges::count(grant.gpus, gpu) == 0)
            grant.gpus.push_back(gpu);

    const bool is_batch = registration.step_id == "batch";
    if (is_batch)
        exact_cpus_ = registration.cpus;
    if (registration.array_job_id) {
        record.slurm.array_job_id = registration.array_job_id;
        record.slurm.array_task_id = registration.array_task_id;
        record.slurm.member_count = registration.array_size;
    }
    if (!introduced_ && (is_batch || record.command == std::vector<std::string>{"extern"})) {
        record.name = step.record.name;
        record.slurm_account = step.record.slurm_account;
        record.cwd = step.record.cwd;
    }
    if (record.command == std::vector<std::string>{"extern"})
        record.command = step.record.command;
    if (!introduced_)
        record.slurm.node_count = std::max(record.slurm.node_count, registration.job_nodes);
    grant.charged_cpus = std::max(grant.charged_cpus, registration.cpus);
    count_cpus();
}

void SlurmJobFacts::take_node(const slurm::NodeSize& node) {
    node_ = node;
    count_cpus();
}

/// Only a batch step, or slurmctld for a job of one node, gives the CPUs. Every step gives cores.
void SlurmJobFacts::count_cpus() {
    int& cpus = job_.grant.value().charged_cpus;
    cpus = exact_cpus_.value_or(std::max(cpus, cores_ * (node_ ? node_->cpus_per_core : 1)));
}

bool SlurmJobFacts::holds_whole_node() const {
    return node_ && node_->cpus > 0 && job_.grant.value().charged_cpus >= node_->cpus;
}

std::optional<double> SlurmJobFacts::share_of_node() const {
    if (!node_ || node_->cpus <= 0)
        return std::nullopt;
    return std::min(static_cast<double>(job_.grant.value().charged_cpus) / node_->cpus, 1.0);
}

bool SlurmJobFacts::is_of_later_run(const slurm::Answer& answer) const {
    if (introduced_ && answer.restarts > job_.record.restarts)
        return true;
    return answer.state == "PENDING" || (!introduced_ && answer.restarts > 0 &&
                                         answer.start > job_.record.submitted + clock_tolerance);
}

/// What is the same in every run.
void SlurmJobFacts::take_identity(const slurm::Answer& answer) {
    Record& record = job_.record;
    introduced_ = true;
    record.name = answer.name.substr(0, longest_name);
    record.slurm_account = answer.account;
    record.labels.partition = answer.partition;
    record.labels.qos = answer.qos;
    record.cwd = answer.cwd;
    if (answer.tasks > 0)
        record.findings.emplace().tasks = answer.tasks;
    if (answer.command)
        record.command = abridge_command({*answer.command});
    record.slurm.array_job_id = answer.array_job_id;
    record.slurm.array_task_id = answer.array_task_id;
    record.slurm.het_job_id = answer.het_job_id;
    record.slurm.het_job_offset = answer.het_job_offset;
    if (answer.het_size)
        record.slurm.member_count = answer.het_size;
}

void SlurmJobFacts::take_run(const slurm::Answer& answer) {
    Record& record = job_.record;
    record.restarts = answer.restarts;
    record.submitted = answer.submitted;
    record.time_limit = answer.time_limit;
    if (answer.nodes)
        record.slurm.nodes = answer.nodes;
    if (answer.node_count > 0)
        record.slurm.node_count = answer.node_count;
    if (answer.node_count == 1)
        exact_cpus_ = answer.cpus;
    count_cpus();
}

std::optional<Cause> SlurmJobFacts::take_answer(const slurm::Answer& answer) {
    const bool requeued = is_of_later_run(answer);
    if (requeued && !introduced_)
        job_.record.restarts = std::max(answer.restarts - 1, 0);
    take_identity(answer);
    if (requeued) {
        job_.record.slurm.state = "REQUEUED";
        return Cause{State::Requeued, "Slurm requeued it", {}, {0, {}}};
    }
    take_run(answer);
    const auto state = state_from_slurm(answer.state);
    if (!state)
        return std::nullopt;
    job_.record.slurm.state = answer.state;
    suspended_ = answer.suspended;
    suspended_since_ = answer.ended_suspended ? std::optional(answer.end) : std::nullopt;
    return slurms_verdict(*state, answer);
}

std::optional<Usec> SlurmJobFacts::suspended_by(Usec end) const {
    if (!suspended_)
        return std::nullopt;
    return *suspended_ + std::max(end - suspended_since_.value_or(end), 0us);
}

} // namespace corral
