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

#include <algorithm>

namespace corral::cli {
namespace {

std::optional<double> number_of(const Value& value, double scale = 1) {
    return value.is_null() ? std::nullopt : std::optional(value.number() / scale);
}

/// Gives the number of kinds of trouble that have been seen lately.
int add_slurm(std::string& out) {
    struct Trouble {
        SlurmNotes::Kind kind;
        const char* name;
        const char* help;
    };
    const SlurmNotes notes{Paths(Mode::System)};
    int recent = 0;
    for (const Trouble& trouble : std::initializer_list<Trouble>{
             {SlurmNotes::Kind::UnguardedStep, "slurm_steps_unguarded_total",
              "Slurm's steps that ran without a keeper, in this boot."},
             {SlurmNotes::Kind::LostStep, "slurm_steps_lost_total",
              "Slurm's steps whose record is lost, in this boot."},
             {SlurmNotes::Kind::SilentController, "slurm_jobs_unconfirmed_total",
              "Slurm's jobs of which slurmctld did not say how they ended, in this boot."}}) {
        const SlurmNotes::Count count = notes.count(trouble.kind);
        if (count.total > 0 || runs_slurmd())
            Metric(out, trouble.name, trouble.help).add(count.total);
        recent += count.is_recent();
    }
    return recent;
}

void add_node(std::string& out, const Value& node, const std::vector<View>& jobs,
              int slurm_faults) {
    const auto topology = from_value<Topology>(node["topology"]);
    int held_cpus = 0;
    int held_gpus = 0;
    for (const Value& holder : node["holders"].array()) {
        held_cpus += CpuSet::parse(holder["cpus"].string()).count();
        held_gpus += static_cast<int>(holder["gpus"].array().size());
    }
    Metric(out, "node_drained", "Whether the node is drained.")
        .add(!node["drain_reason"].is_null());
    Metric(out, "node_faults", "Faults that have not cleared.")
        .add(static_cast<int>(node["faults"].array().size()) + slurm_faults);
    Metric(out, "node_cpus", "CPUs that jobs can have.")
        .add((topology.cpus - CpuSet::parse(node["reserved_cpus"].string())).count());
    Metric(out, "node_cpus_allocated", "CPUs that jobs hold.").add(held_cpus);
    Metric(out, "node_gpus", "GPUs that jobs can have.").add(node["gpus"].array().size());
    Metric(out, "node_gpus_allocated", "GPUs that jobs hold.").add(held_gpus);
    Metric(out, "node_gpus_used_outside", "GPUs on which a process outside any job computes.")
        .add(Holders(node).outside.size());
    Metric in_state(out, "jobs", "Jobs in each state.");
    for (const std::string_view phase : names_of(Phase())) {
        const auto queued = phase == "pending" ? number_of(node["pending_jobs"]) : std::nullopt;
        in_state.add(
            queued.value_or(static_cast<double>(std::ranges::count(jobs, phase, &View::state))),
            prometheus_label("state", phase));
    }
    Metric ended(out, "steps_ended_total", "Steps that have ended since the daemon started.");
    for (const auto& [state, count] : node["steps_ended"].object())
        ended.add(count.number(), prometheus_label("state", state));
}

std::string slurm_labels(const Record& job) {
    std::string labels;
    for (const auto& [name, value] : {std::pair("slurm_array_job_id", job.slurm.array_job_id),
                                      std::pair("slurm_array_task_id", job.slurm.array_task_id),
                                      std::pair("slurm_het_job_id", job.slurm.het_job_id)})
        if (value)
            labels += "," + prometheus_label(name, *value);
    return labels;
}

void add_jobs(std::string& out, const std::vector<View>& jobs, bool with_names) {
    const auto id_of = [](const View& job) {
        return job_labels(job.record.id.text(), job.record.slurm_job_id);
    };
    Metric info(out, "job_info", "A running job's user, and with --names its name.");
    for (const View& job : jobs)
        info.add(1, id_of(job) + "," + prometheus_label("user", owner_of(job)) +
                        slurm_labels(job.record) +
                        (with_names ? "," + prometheus_label("name", job.record.name) : ""));
    struct Figure {
        const char* name;
        const char* field;
        const char* help;
    };
    for (const Figure& figure : std::initializer_list<Figure>{
             {"job_cpus", "allocated_cpus", "CPUs that the job is charged for."},
             {"job_elapsed_seconds", "elapsed_usec", "Time that the job has run."},
             {"job_cpu_user_seconds_total", "cpu_user_usec", "CPU time in user mode."},
             {"job_cpu_system_seconds_total", "cpu_system_usec", "CPU time in the kernel."},
             {"job_memory_anon_bytes", "memory_anon_bytes", "Memory in use, without page cache."},
             {"job_memory_limit_bytes", "memory_limit_bytes", "The job's memory limit."},
             {"job_io_read_bytes_total", "io_read_bytes", "Read from disks."},
             {"job_io_written_bytes_total", "io_write_bytes", "Written to disks."}}) {
        Metric metric(out, figure.name, figure.help);
        const double scale = std::string_view(figure.field).ends_with("_usec") ? 1e6 : 1;
        for (const View& job : jobs)
            metric.add(number_of(job.json[figure.field], scale), id_of(job));
    }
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
    const int slurm_faults = is_here ? add_slurm(out) : 0;
    try {
        NodeClient node(invocation);
        std::vector<View> jobs = node.list({.waiting = false});
        std::erase_if(
            jobs, [](const View& view) { return view.record.id.is_step() || view.record.array; });
        add_node(out, node.node(), jobs, slurm_faults);
        std::erase_if(jobs, [](const View& view) { return !view.record.start; });
        add_jobs(out, jobs, with_names);
    } catch (const Error& error) {
        // The file is still written: stale figures would hide the failure.
        complain(error.what());
        status = exit_corral_failed;
    }
    Metric(out, "up", "Whether corrald answered.").add(status == 0);
    out += energy_metrics(invocation);
    if (path.empty())
        print(out);
    else
        replace_file(path, out, 0644);
    return status;
}

} // namespace corral::cli
