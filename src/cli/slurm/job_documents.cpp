#include "cli/slurm/job_documents.h"

#include "base/text.h"
#include "cli/slurm/node_facts.h"
#include "job/signal_names.h"
#include "job/slurm_words.h"

namespace corral::cli::slurm {
namespace {

/// Slurm's value for what is no element of an array.
constexpr int64_t no_index = UINT32_MAX - 1;

std::optional<int64_t> in_mebibytes(std::optional<Bytes> size) {
    return size ? std::optional(whole_mebibytes(*size)) : std::nullopt;
}

Value exit_document(const Outcome& outcome) {
    Tree tree;
    return tree
        .list("status", {outcome.signal          ? "SIGNALED"
                         : outcome.exit_code > 0 ? "ERROR"
                                                 : "SUCCESS"})
        .number("return_code",
                outcome.signal ? std::nullopt : std::optional(outcome.exit_code.value_or(0)))
        .number("signal.id", outcome.signal)
        .set("signal.name", outcome.signal ? signal_name(*outcome.signal).substr(3) : "")
        .take();
}

/// The same as its exit_code().
Outcome outcome_of(const Row& row) {
    const std::string both = row.exit_code();
    const int signal = to_integer<int>(cut(both, ':').second).value_or(0);
    return {to_integer<int>(cut(both, ':').first),
            signal > 0 ? std::optional(signal) : std::nullopt};
}

std::string script_stream(const Row& job, std::string Asked::*stream) {
    return job.is_batch() && !job.is_hidden() ? job.file(stream) : "";
}

/// Empty where the text commands say "(null)".
std::string or_empty(const std::string& text) {
    return text == "(null)" ? "" : text;
}

Value::Array cores_by_socket(const CpuSet& held, const Topology& topology) {
    Value::Array sockets;
    for (const CpuSet& package : topology.packages) {
        Value::Array cores;
        for (const CpuSet& core : topology.cores)
            if (core.within(package))
                cores.push_back(
                    Tree()
                        .set("index", cores.size())
                        .list("status", {(core & held).empty() ? "UNALLOCATED" : "ALLOCATED"})
                        .take());
        sockets.push_back(Tree().set("index", sockets.size()).set("cores", cores).take());
    }
    return sockets;
}

Value allocation_of(const Row& job, NodeClient& node) {
    if (job.node().empty())
        return {};
    static const Topology topology = node.node().topology;
    const Value here = Tree()
                           .set("index", 0)
                           .set("name", job.node())
                           .set("cpus.count", job.cpus())
                           .zeros("cpus.used memory.used")
                           .set("memory.allocated", in_mebibytes(job.memory()).value_or(0))
                           .set("sockets", cores_by_socket(job.record->cpus, topology))
                           .take();
    return Tree()
        .list("select_type", {"CPU", "MEMORY"})
        .set("nodes.count", 1)
        .list("nodes.select_type", {"ONE_ROW"})
        .set("nodes.list", job.node())
        .set("nodes.whole", job.asked().exclusive)
        .set("nodes.allocation", Value::Array{here})
        .set("cpus", job.cpus())
        .unset("threads_per_core")
        .take();
}

/// One of Slurm's trackable resources, like "gres/gpu", and how much of it.
Value resource(std::string_view name, int id, int64_t count) {
    return Tree()
        .set("type", std::string(cut(name, '/').first))
        .set("name", std::string(cut(name, '/').second))
        .set("id", id)
        .set("count", count)
        .take();
}

Value::Array resources_of(const Row& row) {
    Value::Array all{resource("cpu", 1, row.cpus())};
    if (const auto memory = in_mebibytes(row.memory()))
        all.push_back(resource("mem", 2, *memory));
    all.push_back(resource("node", 4, 1));
    if (!row.is_step())
        all.push_back(resource("billing", 5, row.cpus()));
    if (row.gpus() > 0)
        all.push_back(
            resource(format("gres/{}", row.gres()), row.gpu_share() ? 1002 : 1001, row.gpus()));
    return all;
}

/// CPU time in milliseconds, memory in bytes, and energy in joules; for each of so many tasks.
Value::Array use_of(const Record& step, int tasks) {
    Value::Array all;
    if (const auto cpu = step.usage.cpu())
        all.push_back(resource("cpu", 1, *cpu / 1ms / tasks));
    if (const auto memory = step.memory_anon_peak ? step.memory_anon_peak : step.max_task_rss)
        all.push_back(resource("mem", 2, memory->count() / tasks));
    if (const auto joules = step.energy.joules)
        all.push_back(resource("energy", 3, static_cast<int64_t>(*joules) / tasks));
    if (const auto read = step.usage.io_read)
        all.push_back(resource("fs/disk", 6, read->count() / tasks));
    return all;
}

Value::Array writes_of(const Record& step, int tasks) {
    const auto written = step.usage.io_write;
    return written ? Value::Array{resource("fs/disk", 6, written->count() / tasks)}
                   : Value::Array();
}

Value::Array largest_use_of(const Row& step) {
    const auto largest = largest_rss(step);
    if (!largest)
        return {};
    const auto& tasks = step.record->tasks;
    const auto task = std::ranges::max_element(tasks, {}, &TaskRecord::max_rss);
    return {resource("mem", 2, largest->count())
                .set("task", task == tasks.end() ? 0 : task->rank)
                .set("node", step.node())};
}

void add_cpu_times(Tree& tree, const Usage& usage) {
    for (const auto& [name, time] :
         {std::pair{"system", usage.cpu_system}, {"total", usage.cpu()}, {"user", usage.cpu_user}})
        tree.set(format("time.{}.seconds", name), time.value_or(0us) / 1s)
            .set(format("time.{}.microseconds", name), time.value_or(0us) % 1s);
}

int64_t seconds_of(std::optional<Usec> time) {
    return time.value_or(0us) / 1s;
}

void add_wishes(Tree& tree, const Row& job) {
    const Asked& asked = job.asked();
    const Labels& labels = job.record->labels;
    tree.set("account", labels.account.value_or(""))
        .set("features", labels.constraint.value_or(""))
        .set("partition", job.partition())
        .set("qos", labels.qos.value_or(default_qos))
        .set("resv_name", labels.reservation.value_or(""))
        .set("comment", job.record->comment.value_or(""))
        .number("cpus_per_task", asked.cpus_per_task.value_or(1))
        .number("minimum_cpus_per_node", job.least_cpus())
        .number("tasks_per_node", to_integer<int>(job.flag("ntasks-per-node")).value_or(0))
        .number("memory_per_cpu", in_mebibytes(asked.memory_per_cpu))
        .number("memory_per_node",
                asked.memory_per_cpu ? std::nullopt : in_mebibytes(asked.memory.value_or(Bytes(0))))
        .list("shared",
              asked.exclusive ? std::vector<std::string>{"none"} : std::vector<std::string>())
        .set("requeue", asked.requeue != false)
        .list("mail_type", job.mail_types())
        .set("mail_user",
             asked.mail.addresses.empty() ? owner(job.record->uid).name : asked.mail.addresses)
        .set("tres_per_node", job.gpus_per_node())
        .set("tres_per_task", asked.cpus_per_task ? format("cpu={}", *asked.cpus_per_task) : "")
        .set("contiguous", job.flag("contiguous") == "true")
        .set("reboot", job.flag("reboot") == "true")
        .set("excluded_nodes", job.flag("exclude"))
        .set("required_nodes", job.flag("nodelist"))
        .set("mcs_label", job.flag("mcs-label"));
    for (const char* name : {"extra", "network", "prefer", "wckey"})
        tree.set(name, job.flag(name));
    tree.set("licenses", job.record->labels.licenses.value_or(""));
}

void add_times(Tree& tree, const Row& job) {
    tree.moment("submit_time", job.record->submitted)
        .moment("eligible_time", job.eligible())
        .moment("accrue_time", job.eligible())
        .moment("last_sched_evaluation", job.start().value_or(job.record->submitted))
        .moment("start_time", job.expected_start())
        .moment("end_time", job.expected_end())
        .moment("deadline", job.asked().deadline)
        .limit("time_limit", whole_minutes(job.record->time_limit))
        .number("time_minimum", whole_minutes(job.least_time()).value_or(0));
}

} // namespace

Value job_document(const Row& job, NodeClient& node) {
    const Record& record = *job.record;
    const Owner& user = owner(record.uid);
    Tree tree;
    tree.set("job_id", record.id.job_number())
        .set("name", job.name())
        .list("job_state", {job.state()})
        .set("state_reason", job.reason())
        .set("user_id", record.uid)
        .set("user_name", user.name)
        .set("group_id", user.gid)
        .set("group_name", user.group)
        .number("array_job_id", job.array_tasks() ? job.array_job().job_number() : 0)
        .number("array_task_id", record.array_index)
        .number("array_max_tasks", record.array ? record.array->most_at_once.value_or(0) : 0)
        .set("array_task_string", job.tasks ? job.array_tasks().value() : "")
        .set("cluster", cluster_name)
        .set("allocating_node", std::string(cut(record.node, '.').first))
        .set("batch_flag", job.is_batch())
        .set("batch_host", job.node())
        .set("nodes", job.node())
        .set("command", or_empty(job.command()))
        .set("current_working_directory", record.cwd)
        .set("standard_input", script_stream(job, &Asked::input))
        .set("standard_output", script_stream(job, &Asked::output))
        .set("standard_error", script_stream(job, &Asked::error))
        .set("dependency", or_empty(describe_dependency(job, node)))
        .set("hold", job.view->waiting.held)
        .set("nice", job.nice())
        .number("priority", job.priority())
        .set("restart_cnt", record.restarts)
        .set("exit_code", exit_document(job.start() ? record.outcome : Outcome()))
        .set("derived_exit_code", exit_document({}))
        .number("cpus", job.cpus())
        .number("node_count", 1)
        .number("tasks", record.ntasks)
        .number("billable_tres", job.node().empty() ? std::nullopt : std::optional(job.cpus()))
        .set("billable_tres.number", job.node().empty() ? 0.0 : job.cpus())
        .set("tres_req_str", job.resources())
        .set("tres_alloc_str", job.node().empty() ? "" : job.resources())
        .list("gres_detail", record.gpus.empty()
                                 ? std::vector<std::string>()
                                 : std::vector{format("{}:{}", job.gres(), job.gpus())})
        .set("job_resources", allocation_of(job, node))
        .list("profile", {"NOT_SET"});
    add_wishes(tree, job);
    add_times(tree, job);
    return tree
        .texts(
            "admin_comment batch_features burst_buffer burst_buffer_state cluster_features "
            "container "
            "container_id cpus_per_tres cron failed_node federation_origin "
            "federation_siblings_active federation_siblings_viable het_job_id_set memory_per_tres "
            "scheduled_nodes selinux_context state_description system_comment tres_bind tres_freq "
            "tres_per_job tres_per_socket")
        .zeros("association_id core_spec thread_spec maximum_switch_wait_time required_switches "
               "sockets_per_board")
        .zero_numbers(
            "delay_boot het_job_id het_job_offset max_cpus max_nodes minimum_tmp_disk_per_node "
            "pre_sus_time preempt_time preemptable_time resize_time suspend_time "
            "tasks_per_board tasks_per_tres")
        .unset(
            "cores_per_socket cpu_frequency_governor cpu_frequency_maximum cpu_frequency_minimum "
            "sockets_per_node threads_per_core")
        .unlimited("tasks_per_core tasks_per_socket")
        .lists("flags job_size_str power.flags priority_by_partition")
        .take();
}

Value step_document(const Row& step) {
    const Record& record = *step.record;
    return Tree()
        .set("id", step.raw_id())
        .set("name", step.name())
        .list("state", {step.state()})
        .set("user", owner(record.uid).name)
        .set("array.job_id", record.array_job ? record.array_job->job_number() : 0)
        .set("array.task_id", record.array_index ? int64_t{*record.array_index} : no_index)
        .set("cluster", cluster_name)
        .set("partition", step.partition())
        .set("nodes", step.node())
        .set("number_cpus", step.cpus())
        .set("number_tasks", record.ntasks)
        .set("tres.allocation", step.resources())
        .number("time.running", step.elapsed() / 1s)
        .moment("time.start", step.start())
        .limit("time.limit", whole_minutes(record.time_limit))
        .set("submit_line", record.submit_line.value_or(""))
        .set("srun.host", step.node())
        .zeros("srun.pid")
        .set("task.distribution", "Unknown")
        .unset("cpu.frequency.min cpu.frequency.max cpu.frequency.governor")
        .texts("container container_id network reserved_ports tres.binding tres.frequency "
               "tres.per.cpu "
               "tres.per.memory tres.per.node tres.per.socket tres.per.step tres.per.task")
        .take();
}

Value accounted_job_document(const Accounted& job, Value::Array steps) {
    const Record& record = *job.record;
    const Asked& asked = job.asked();
    const Owner& user = owner(record.uid);
    Tree tree;
    tree.set("job_id", record.id.job_number())
        .set("name", job.name())
        .list("state.current", {std::string(cut(accounted_state(job), ' ').first)})
        .set("state.reason", job.is_pending() ? job.reason() : "None")
        .set("user", user.name)
        .set("group", user.group)
        .set("account", record.labels.account.value_or(""))
        .set("constraints", record.labels.constraint.value_or(""))
        .set("partition", job.partition())
        .set("qos", record.labels.qos.value_or(default_qos))
        .set("qosreq", record.labels.qos.value_or(""))
        .set("reservation.name", record.labels.reservation.value_or(""))
        .set("comment.job", record.comment.value_or(""))
        .set("array.job_id", job.array_tasks() ? job.array_job().job_number() : 0)
        .set("array.limits.max.running.tasks",
             record.array ? record.array->most_at_once.value_or(0) : 0)
        .number("array.task_id", record.array_index)
        .set("array.task", job.tasks ? job.tasks->text() : "")
        .set("cluster", cluster_name)
        .set("allocation_nodes", job.node().empty() ? 0 : 1)
        .set("nodes", job.node().empty() ? "None assigned" : job.node())
        .set("exit_code", exit_document(outcome_of(job)))
        .set("derived_exit_code", exit_document(job.derived))
        .set("kill_request_user", record.cancelled_by.value_or(""))
        .set("hold", job.view->waiting.held)
        .number("priority", job.priority())
        .set("restart_cnt", record.restarts)
        .set("time.submission", seconds_of(record.submitted))
        .set("time.eligible", seconds_of(job.eligible()))
        .set("time.start", seconds_of(job.start()))
        .set("time.end", seconds_of(record.end))
        .set("time.elapsed", seconds_of(job.elapsed()))
        .set("time.suspended", seconds_of(record.suspended))
        .number("time.planned", seconds_of(time_waited(job)))
        .limit("time.limit", whole_minutes(record.time_limit))
        .set("required.CPUs", record.ntasks * asked.cpus_per_task.value_or(1))
        .number("required.memory_per_cpu", in_mebibytes(asked.memory_per_cpu))
        .number("required.memory_per_node", in_mebibytes(asked.memory))
        .set("tres.requested", resources_of(job))
        .set("tres.allocated", job.node().empty() ? Value::Array() : resources_of(job))
        .set("submit_line", record.submit_line.value_or(""))
        .set("working_directory", record.cwd)
        .set("extra", job.flag("extra"))
        .set("licenses", record.labels.licenses.value_or(""))
        .set("mcs.label", job.flag("mcs-label"))
        .set("wckey.wckey", job.flag("wckey"))
        .set("steps", Value(std::move(steps)));
    for (const auto& [name, stream] :
         {std::pair{"stdin", &Asked::input}, {"stdout", &Asked::output}, {"stderr", &Asked::error}})
        tree.set(name, asked.*stream).set(format("{}_expanded", name), script_stream(job, stream));
    add_cpu_times(tree, record.usage);
    return tree
        .texts("block comment.administrator comment.system container failed_node script used_gres")
        .zeros("het.job_id reservation.id")
        .unset("het.job_offset")
        .lists("flags wckey.flags")
        .objects("association")
        .take();
}

Value accounted_step_document(const Row& step) {
    const Record& record = *step.record;
    const auto joules = record.energy.joules;
    Tree tree;
    tree.set("step.id", step.raw_id())
        .set("step.name", step.name())
        .list("state", {std::string(cut(accounted_state(step), ' ').first)})
        .set("exit_code", exit_document(outcome_of(step)))
        .set("kill_request_user", record.cancelled_by.value_or(""))
        .moment("time.start", step.start())
        .moment("time.end", record.end)
        .set("time.elapsed", seconds_of(step.elapsed()))
        .set("time.suspended", seconds_of(record.suspended))
        .set("nodes.count", 1)
        .set("nodes.range", step.node())
        .list("nodes.list", {step.node()})
        .set("tasks.count", record.ntasks)
        .set("task.distribution", "Unknown")
        .number("statistics.energy.consumed",
                joules ? std::optional(static_cast<int64_t>(*joules)) : std::nullopt)
        .set("tres.allocated", resources_of(step))
        .set("tres.requested.max", largest_use_of(step))
        .set("tres.requested.average", use_of(record, record.ntasks))
        .set("tres.requested.total", use_of(record, 1))
        .set("tres.consumed.average", writes_of(record, record.ntasks))
        .set("tres.consumed.total", writes_of(record, 1));
    add_cpu_times(tree, record.usage);
    return tree.texts("pid CPU.governor")
        .zeros("statistics.CPU.actual_frequency")
        .unset("CPU.requested_frequency.min CPU.requested_frequency.max")
        .lists("tres.requested.min tres.consumed.max tres.consumed.min")
        .take();
}

} // namespace corral::cli::slurm
