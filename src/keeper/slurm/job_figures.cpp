#include "keeper/slurm/job_figures.h"

#include <algorithm>

namespace corral {
namespace {

/// In its busiest stretch.
int64_t millicpus_of(const Record& step) {
    int64_t busiest =
        step.usage.cpu().value_or(0us) * 1000 / std::max<Usec>(step.elapsed.value_or(0us), 1s);
    for (const auto& point : step.samples ? step.samples->millicpus : Samples::Series())
        busiest = std::max(busiest, point.value_or(0));
    return busiest;
}

} // namespace

void OverlapPeak::end(const Id& step, int64_t peak) {
    const auto own = stretches_.find(step);
    if (own == stretches_.end())
        return;
    std::for_each(own, stretches_.end(), [peak](auto& later) { later.second += peak; });
    int64_t& before = own == stretches_.begin() ? settled_ : std::prev(own)->second;
    before = std::max(before, own->second);
    stretches_.erase(own);
}

void SlurmJobFigures::begin_step(const Record& step) {
    if (const std::string name = step.slurm_step_id.value_or("");
        name == "batch" || name == "extern" || name == "0")
        first_steps_.insert(name);
    if (running_++ == 0)
        before_these_steps_ = job_.record.usage;
    millicpus_.begin(step.id);
    memory_.begin(step.id);
}

void SlurmJobFigures::end_step(const Record& step, const std::optional<Usage>& shared) {
    --running_;
    Record& job = job_.record;
    job.add_step(step);
    job.cpu_confinement = "slurm";
    job_.grant.value().cpus = job_.grant->cpus | step.cpus;
    if (!step.output_files.empty())
        job_.progress.output_files = step.output_files;
    if (step.unmeasured || (step.start && !step.usage.cpu()))
        job.unmeasured = format("a part of its step {} was not measured", *step.slurm_step_id);
    findings_.add_step(step);

    // A script mostly waits while its steps run.
    const bool is_script = step.slurm_step_id == "batch";
    millicpus_.end(step.id, is_script ? 0 : millicpus_of(step));
    if (is_script)
        scripts_millicpus_ = millicpus_of(step);
    memory_.end(step.id, step.memory_anon_peak.value_or(Bytes(0)).count());
    if (!shared)
        return;
    // Steps that overlap peak together, and a moment in which several waited counts only once.
    job.usage.memory_peak = std::max(job.usage.memory_peak, shared->memory_peak);
    job.usage.pids_peak = std::max(job.usage.pids_peak, shared->pids_peak);
    for (const auto stall : {&Usage::cpu_stall, &Usage::memory_stall, &Usage::io_stall})
        if (const auto& together = (*shared).*stall; together && job.usage.*stall)
            job.usage.*stall = std::min(*(job.usage.*stall),
                                        (before_these_steps_.*stall).value_or(0us) + *together);
}

void SlurmJobFigures::finish(Record& job) const {
    SlurmFindings findings = findings_;
    findings.tasks = job.findings ? job.findings->tasks : std::nullopt;
    if (job.usage.cpu())
        findings.millicpus_needed = std::max(millicpus_.peak(), scripts_millicpus_);
    else
        job.energy = {}; // With no CPU time to go by, its share would be a false 0.
    if (job.memory_anon_peak) {
        const Bytes together(memory_.peak());
        findings.memory_needed = std::min(together, job.usage.memory_peak.value_or(together));
    }
    if (findings.memory_needed && job.memory_limit) {
        findings.memory_held = job.memory_limit;
        findings.memory_used = findings.memory_needed;
    }
    job.findings = findings;
}

} // namespace corral
