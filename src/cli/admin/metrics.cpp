// corral metrics.
#include "base/directory.h"
#include "base/fields.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/energy/queries.h"
#include "cli/table.h"
#include "job/status.h"

#include <algorithm>

namespace corral::cli {
namespace {

std::string label(const char* name, std::string_view value) {
    return format("{}=\"{}\"", name,
                  join(split(join(split(printable(value), '\\'), "\\\\"), '"'), "\\\""));
}

/// Prometheus's text format. A figure that was not measured has no line.
class Exposition {
public:
    void family(const char* name, const char* help) {
        name_ = format("corral_{}", name);
        text += format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                       name_.ends_with("_total") ? "counter" : "gauge");
    }
    void sample(const std::string& labels, const Value& value, double scale = 1) {
        if (!value.is_null())
            text += format("{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}",
                           value.number() / scale);
    }
    void single(const char* name, const char* help, const Value& value) {
        family(name, help);
        sample("", value);
    }

    std::string text;

private:
    std::string name_;
};

void add_node(Exposition& out, const Value& node, const std::vector<View>& jobs) {
    const auto topology = from_value<Topology>(node["topology"]);
    int held_cpus = 0;
    int held_gpus = 0;
    for (const Value& holder : node["holders"].array()) {
        held_cpus += CpuSet::parse(holder["cpus"].string()).count();
        held_gpus += static_cast<int>(holder["gpus"].array().size());
    }
    out.single("node_drained", "Whether the node is drained.",
               node["drain_reason"].is_null() ? 0 : 1);
    out.single("node_faults", "Faults that have not cleared.",
               to_value(node["faults"].array().size()));
    out.single("node_cpus", "CPUs that jobs can have.",
               (topology.cpus - CpuSet::parse(node["reserved_cpus"].string())).count());
    out.single("node_cpus_allocated", "CPUs that jobs hold.", held_cpus);
    out.single("node_gpus", "GPUs that jobs can have.", to_value(node["gpus"].array().size()));
    out.single("node_gpus_allocated", "GPUs that jobs hold.", held_gpus);
    out.family("jobs", "Jobs in each state.");
    for (const std::string_view phase : names_of(Phase()))
        out.sample(label("state", phase),
                   int64_t{std::count_if(jobs.begin(), jobs.end(),
                                         [&](const View& job) { return job.state == phase; })});
    out.family("steps_ended_total", "Steps that have ended since the daemon started.");
    for (const auto& [state, count] : node["steps_ended"].object())
        out.sample(label("state", state), count);
}

void add_jobs(Exposition& out, const std::vector<View>& jobs, bool with_names) {
    out.family("job_info", "A running job's user, and with --names its name.");
    for (const View& job : jobs)
        out.sample(label("job_id", job.record.id.text()) + "," + label("user", owner_of(job)) +
                       (with_names ? "," + label("name", job.record.name) : ""),
                   1);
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
        out.family(figure.name, figure.help);
        for (const View& job : jobs)
            out.sample(label("job_id", job.record.id.text()), job.json[figure.field],
                       std::string_view(figure.field).ends_with("_usec") ? 1e6 : 1);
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

    Exposition out;
    int status = 0;
    try {
        NodeClient node(invocation);
        std::vector<View> jobs = node.list();
        std::erase_if(jobs, [](const View& view) { return view.record.id.is_step(); });
        add_node(out, node.node(), jobs);
        std::erase_if(jobs, [](const View& view) { return !view.record.start; });
        add_jobs(out, jobs, with_names);
    } catch (const Error& error) {
        // The file is still written: stale figures would hide the failure.
        complain(error.what());
        status = exit_corral_failed;
    }
    out.single("up", "Whether corrald answered.", status == 0 ? 1 : 0);
    out.text += energy_metrics(invocation);
    if (path.empty())
        print(out.text);
    else
        replace_file(path, out.text, 0644);
    return status;
}

} // namespace corral::cli
