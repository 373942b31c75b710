// corral metrics.
#include "base/directory.h"
#include "base/fields.h"
#include "base/host.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/admin/topology_view.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/energy/queries.h"
#include "cli/prometheus.h"
#include "cli/table.h"
#include "job/status.h"
#include "spool/slurm_notes.h"
#include "spool/slurm_outbox.h"

#include <algorithm>

namespace corral::cli {
namespace {

std::optional<double> number_of(std::optional<Usec> time) {
    return time ? std::optional(to_seconds(*time)) : std::nullopt;
}

std::optional<double> number_of(std::optional<Bytes> size) {
    return size ? std::optional(static_cast<double>(size->count())) : std::nullopt;
}

/// Gives the kinds of trouble that have been seen lately.
std::vector<std::string> add_slurm(std::string& out) {
    struct Trouble {
        SlurmNotes::Kind kind;
        const char* name;
        const char* fault;
        const char* help;
    };
    const Paths paths(Mode::System);
    const SlurmNotes notes(paths);
    std::vector<std::string> faults;
    for (const Trouble& trouble : std::initializer_list<Trouble>{
             {SlurmNotes::Kind::UnguardedStep, "slurm_steps_unguarded_total", "unguarded steps",
              "Slurm's steps that ran without a keeper, in this boot."},
             {SlurmNotes::Kind::LostStep, "slurm_steps_lost_total", "lost steps",
              "Slurm's steps whose record is lost, in this boot."},
             {SlurmNotes::Kind::SilentController, "slurm_jobs_unconfirmed_total",
              "unconfirmed jobs",
              "Slurm's jobs of which slurmctld did not say how they ended, in this boot."},
             {SlurmNotes::Kind::MissedEpilog, "slurm_epilogs_missed_total", "missed epilogs",
              "Slurm's jobs that ended while slurmd had not loaded the plugin, in this boot."}}) {
        const SlurmNotes::Count count = notes.count(trouble.kind);
        if (count.total > 0 || runs_slurmd())
            Metric(out, trouble.name, trouble.help).add(count.total);
        if (count.is_recent())
            faults.emplace_back(trouble.fault);
    }
    const SlurmOutbox outbox(paths);
    if (runs_slurmd())
        Metric(out, "slurm_requests_waiting", "What corral has yet to tell slurmctld.")
            .add(outbox.waiting().size());
    if (!outbox.trouble().empty())
        faults.emplace_back("requests for slurmctld");
    return faults;
}

/// "the state disk" becomes "state_disk".
std::string kind_of_fault(const std::string& subject) {
    std::vector<std::string> parts = words(lowercase(subject));
    std::erase_if(parts, [](const std::string& word) { return word == "the" || word == "a"; });
    std::string kind = join(parts, "_");
    std::erase(kind, '\'');
    return kind;
}

void add_node(std::string& out, const NodeReport& node, const std::vector<View>& jobs,
              std::vector<std::string> faults) {
    int held_cpus = 0;
    for (const NodeReport::Holder& holder : node.holders)
        held_cpus += holder.cpus.count();
    Metric(out, "node_drained", "Whether the node is drained.").add(node.drain_reason.has_value());
    for (const NodeReport::Fault& fault : node.faults)
        faults.push_back(fault.subject);
    Metric(out, "node_faults", "Faults that have not cleared.").add(faults.size());
    Metric by_kind(out, "node_fault", "One series for each kind of fault that has not cleared.");
    for (const std::string& subject : faults)
        by_kind.add(1, prometheus_label("kind", kind_of_fault(subject)));
    Metric(out, "node_cpus", "CPUs that jobs can have.")
        .add((node.topology.cpus - node.reserved_cpus).count());
    Metric(out, "node_cpus_allocated", "CPUs that jobs hold.").add(held_cpus);
    Metric(out, "node_gpus", "GPUs that jobs can have.").add(node.gpus.size());
    Metric(out, "node_gpus_allocated", "GPUs that jobs hold, whole or in part.")
        .add(Holders(node).of_gpu.size());
    Metric(out, "node_gpus_used_outside", "GPUs on which a process outside any job computes.")
        .add(Holders(node).outside.size());
    Metric in_state(out, "jobs", "Jobs in each state.");
    for (const std::string_view phase : names_of(Phase()))
        in_state.add(phase == "pending" ? node.pending_jobs
                                        : std::ranges::count(jobs, phase, &View::state),
                     prometheus_label("state", phase));
    Metric ended(out, "steps_ended_total", "Steps that have ended since the daemon started.");
    for (const auto& [state, count] : node.steps_ended.object())
        ended.add(count.number(), prometheus_label("state", state));
}

std::string optional_labels(const Record& job) {
    std::string labels;
    for (const auto& [name, value] :
         {std::pair("account", job.slurm_account ? job.slurm_account : job.labels.account),
          std::pair("partition", job.labels.partition),
          std::pair("slurm_array_job_id", job.slurm.array_job_id),
          std::pair("slurm_array_task_id", job.slurm.array_task_id),
          std::pair("slurm_het_job_id", job.slurm.het_job_id)})
        if (value)
            labels += "," + prometheus_label(name, *value);
    return labels;
}

std::string id_of(const View& job) {
    return job_labels(job.record.id.text(), job.record.slurm_job_id);
}

void add_jobs_gpus(std::string& out, const std::vector<View>& jobs) {
    const auto add = [&](const char* name, const char* help, auto figure) {
        Metric metric(out, name, help);
        for (const View& job : jobs)
            for (const GpuUse& use : job.live.gpu_use)
                metric.add(figure(use), id_of(job) + "," + prometheus_label("gpu", use.gpu));
    };
    add("job_gpu_busy_ratio",
        "How much of the time the job keeps one of its GPUs busy, from 0 to 1.",
        [](const GpuUse& use) {
            return use.percent ? std::optional(*use.percent / 100) : std::nullopt;
        });
    add("job_gpu_memory_bytes", "Memory that the job has on one of its GPUs.",
        [](const GpuUse& use) { return number_of(use.memory); });
}

void add_jobs(std::string& out, const std::vector<View>& jobs, bool with_names) {
    Metric info(out, "job_info",
                "A running job's user, account and partition, and with --names its name.");
    for (const View& job : jobs)
        info.add(1, id_of(job) + "," + prometheus_label("user", owner_of(job)) +
                        optional_labels(job.record) +
                        (with_names ? "," + prometheus_label("name", job.record.name) : ""));
    const auto add = [&](const char* name, const char* help, auto figure) {
        Metric metric(out, name, help);
        for (const View& job : jobs)
            metric.add(figure(job), id_of(job));
    };
    using Job = const View&;
    add("job_cpus", "CPUs that the job is charged for.",
        [](Job job) { return job.record.allocated_cpus; });
    add("job_gpus", "GPUs that the job holds.", [](Job job) { return job.record.gpus.size(); });
    add("job_elapsed_seconds", "Time that the job has run.",
        [](Job job) { return number_of(job.record.elapsed); });
    add("job_cpu_user_seconds_total", "CPU time in user mode.",
        [](Job job) { return number_of(job.record.usage.cpu_user); });
    add("job_cpu_system_seconds_total", "CPU time in the kernel.",
        [](Job job) { return number_of(job.record.usage.cpu_system); });
    add("job_memory_anon_bytes", "Memory in use, without page cache.",
        [](Job job) { return number_of(job.live.memory_anonymous); });
    add("job_memory_limit_bytes", "The job's memory limit.",
        [](Job job) { return number_of(job.record.memory_limit); });
    add("job_gpu_memory_limit_bytes", "The size of the job's share of a GPU.",
        [](Job job) { return number_of(job.record.gpu.memory_limit); });
    add("job_gpu_idle_seconds", "For how long its GPUs have been idle, once that is IdleGPUSec=.",
        [](Job job) { return number_of(job.live.gpus_idle); });
    add("job_io_read_bytes_total", "Read from disks.",
        [](Job job) { return number_of(job.record.usage.io_read); });
    add("job_io_written_bytes_total", "Written to disks.",
        [](Job job) { return number_of(job.record.usage.io_write); });
}

} // namespace

int metrics_command(Invocation& invocation) {
    Flags flags("corral metrics [OPTIONS]",
                "Prints the node's and the running jobs' figures for Prometheus.");
    std::string path;
    bool with_names = false;
    flags.option("-o,--output", "FILE", "Replace that file atomically, for node_exporter", path);
    flags.flag("--names", "Include job names, which whoever reads the metrics will see",
               with_names);
    invocation.add_global_flags(flags);
    flags.examples("corral metrics -o /var/lib/prometheus/node-exporter/corral.prom");
    refuse_arguments(flags.parse(invocation.arguments), "metrics");

    std::string out;
    int status = 0;
    const bool is_here = invocation.host.empty() && invocation.mode == Mode::System;
    const auto slurm_faults = is_here ? add_slurm(out) : std::vector<std::string>();
    const std::optional<energy::Report> readings = energy_report_if_running(invocation);
    try {
        NodeClient node(invocation);
        std::vector<View> jobs = node.list({.waiting = false});
        std::erase_if(
            jobs, [](const View& view) { return view.record.id.is_step() || view.record.array; });
        const NodeReport report = node.node();
        add_node(out, report, jobs, slurm_faults);
        std::erase_if(jobs, [](const View& view) { return !view.record.start; });
        add_jobs(out, jobs, with_names);
        add_jobs_gpus(out, jobs);
    } catch (const Error& error) {
        // The file is still written: stale figures would hide the failure.
        complain(error.what());
        status = exit_corral_failed;
    }
    Metric(out, "up", "Whether corrald answered.").add(status == 0);
    out += energy_metrics(readings);
    if (path.empty())
        print(out);
    else
        replace_file(path, out, 0644);
    return status;
}

} // namespace corral::cli
