// scontrol show.
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_documents.h"
#include "cli/slurm/node_documents.h"
#include "cli/slurm/reservations.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <sys/utsname.h>

#include <algorithm>

namespace corral::cli::slurm {
namespace {

/// Lines of Key=Value; an empty one is left out.
using Block = std::vector<std::string>;

void print_block(const Arguments& given, const Block& lines) {
    std::vector<std::string> safe;
    for (const std::string& line : lines)
        if (!line.empty())
            safe.push_back(printable(line));
    print(given.has("oneliner") ? join(safe, " ") + "\n" : join(safe, "\n   ") + "\n\n");
}

std::string clock_or(std::optional<Usec> span, const char* absent) {
    return span ? format_clock(*span) : absent;
}

std::string if_given(const char* key, const std::string& value) {
    return value.empty() ? "" : key + value;
}

std::string array_keys(const Row& job, NodeClient& node) {
    if (!job.array_tasks())
        return {};
    const auto array = job.tasks || job.is_hidden() ? job.record->array
                                                    : node.status(job.array_job()).record.array;
    const auto most = array ? array->most_at_once : std::nullopt;
    return format("ArrayJobId={} ArrayTaskId={} {}", job.array_job(), *job.array_tasks(),
                  most ? format("ArrayTaskThrottle={} ", *most) : "");
}

Block job_block(const Row& job, NodeClient& node) {
    const Record& record = *job.record;
    const Labels& labels = record.labels;
    const Owner& user = owner(record.uid);
    const Asked& asked = job.asked();
    const int per_task = asked.cpus_per_task.value_or(1);
    const bool has_files = job.is_batch() && !job.is_hidden();
    const Outcome outcome = job.start() ? record.outcome : Outcome();
    return {format("JobId={} {}JobName={}", job.raw_id(), array_keys(job, node), job.name()),
            format("UserId={}({}) GroupId={}({}) MCS_label={}", user.name, record.uid, user.group,
                   user.gid, job.flag("mcs-label", "N/A")),
            format("Priority={} Nice={} Account={} QOS={}{}", job.priority(), job.nice(),
                   labels.account.value_or("(null)"), labels.qos.value_or(default_qos),
                   if_given(" WCKey=", job.flag("wckey"))),
            format("JobState={} Reason={} Dependency={}", job.state(), job.reason(),
                   describe_dependency(job, node)),
            format("Requeue={:d} Restarts={} BatchFlag={:d} Reboot={:d} ExitCode={}:{}",
                   asked.requeue != false, record.restarts, job.is_batch(),
                   job.flag("reboot") == "true", outcome.exit_code.value_or(0),
                   outcome.signal.value_or(0)),
            format("RunTime={} TimeLimit={} TimeMin={}", format_clock(job.elapsed()),
                   clock_or(record.time_limit, "UNLIMITED"), clock_or(job.least_time(), "N/A")),
            format("SubmitTime={} EligibleTime={}", date_or(record.submitted, ""),
                   date_or(job.eligible(), "Unknown")),
            "AccrueTime=" + date_or(job.eligible(), "Unknown"),
            format("StartTime={} EndTime={} Deadline={}", date_or(job.expected_start(), "Unknown"),
                   date_or(job.expected_end(), "Unknown"), date_or(asked.deadline, "N/A")),
            format("SuspendTime=None SecsPreSuspend=0 LastSchedEval={} Scheduler=Main",
                   date_or(job.start().value_or(record.submitted), "")),
            format("Partition={} AllocNode:Sid={}:0", job.partition(), cut(record.node, '.').first),
            format("ReqNodeList={} ExcNodeList={}", job.flag("nodelist", "(null)"),
                   job.flag("exclude", "(null)")),
            "NodeList=" + job.node(),
            job.node().empty() ? "" : "BatchHost=" + job.node(),
            format("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={} ReqB:S:C:T=0:0:*:*",
                   job.node().empty() && !asked.ntasks && !asked.cpus_per_task ? "1-1" : "1",
                   job.cpus(), record.ntasks, per_task),
            "ReqTRES=" + job.resources(),
            "AllocTRES=" + (job.node().empty() ? "(null)" : job.resources()),
            format("Socks/Node=* NtasksPerN:B:S:C={}:0:*:* CoreSpec={}",
                   job.flag("ntasks-per-node", "0"), job.flag("core-spec", "*")),
            format("MinCPUsNode={} MinMemory{}={} MinTmpDiskNode={}", job.least_cpus(),
                   asked.memory_per_cpu ? "CPU" : "Node",
                   mebibytes(asked.memory_per_cpu.value_or(asked.memory.value_or(Bytes(0)))),
                   job.flag("tmp", "0")),
            format("Features={} DelayBoot=00:00:00", labels.constraint.value_or("(null)")),
            if_given("Prefer=", job.flag("prefer")),
            if_given("Reservation=", labels.reservation.value_or("")),
            format("OverSubscribe={} Contiguous={:d} Licenses={} Network={}",
                   asked.exclusive ? "NO" : "OK", job.flag("contiguous") == "true",
                   labels.licenses.value_or("(null)"), job.flag("network", "(null)")),
            "Command=" + job.command(),
            job.is_hidden() ? "" : "WorkDir=" + record.cwd,
            if_given("Comment=", record.comment.value_or("")),
            if_given("Extra=", job.flag("extra")),
            has_files ? "StdErr=" + job.file(&Asked::error) : "",
            has_files ? "StdIn=" + job.file(&Asked::input) : "",
            has_files ? "StdOut=" + job.file(&Asked::output) : "",
            if_given("TresPerNode=", job.gpus_per_node()),
            asked.cpus_per_task ? format("TresPerTask=cpu={}", per_task) : "",
            job.mail_types().empty()
                ? ""
                : format("MailUser={} MailType={}",
                         asked.mail.addresses.empty() ? user.name : asked.mail.addresses,
                         join(job.mail_types(), ","))};
}

Block step_block(const Row& step) {
    const Record& record = *step.record;
    return {
        format("StepId={} UserId={} StartTime={} TimeLimit={}", step.id(), record.uid,
               date_or(step.start(), "Unknown"), clock_or(record.time_limit, "UNLIMITED")),
        format("State={} Partition={} NodeList={}", step.state(), step.partition(), step.node()),
        format("Nodes=1 CPUs={} Tasks={} Name={} Network=(null)", step.cpus(), record.ntasks,
               step.name()),
        "TRES=" + step.resources()};
}

int show_jobs(NodeClient& node, const Arguments& given, const std::vector<std::string>& ids,
              bool steps) {
    std::vector<JobSpec> specs;
    try {
        specs = parse_specs(ids);
    } catch (const Error&) {
        return bare_error("slurm_load_jobs error: Invalid job id specified");
    }
    std::vector<Row> rows = current_rows(node, SlurmSelection(specs), !steps);
    std::erase_if(rows, [&](const Row& row) { return row.is_step() != steps; });
    if (rows.empty() && !ids.empty())
        return bare_error(steps ? format("Job step {} not found", ids[0])
                                : "slurm_load_jobs error: Invalid job id specified");
    if (asks_for_document(given))
        return print_document(
            given, steps ? "steps" : "jobs", rows,
            [&](const Row& row) { return steps ? step_document(row) : job_document(row, node); },
            steps ? updated : scheduled);
    if (rows.empty())
        print(steps ? "No job steps in the system\n" : "No jobs in the system\n");
    for (const Row& row : rows) {
        Block lines = steps ? step_block(row) : job_block(row, node);
        if (given.has("details") && !steps && !row.node().empty())
            lines.push_back(format("  Nodes={} CPU_IDs={} Mem={} GRES={}", row.node(),
                                   row.record->cpus,
                                   whole_mebibytes(row.memory().value_or(Bytes(0))),
                                   row.gpus() > 0 ? format("{}:{}", row.gres(), row.gpus()) : ""));
        print_block(given, lines);
    }
    return 0;
}

Block node_block(const NodeFacts& node) {
    utsname system{};
    uname(&system);
    return {format("NodeName={} Arch={} CoresPerSocket={}", node.name, system.machine,
                   node.cores_per_socket()),
            format("CPUAlloc={} CPUEfctv={} CPUTot={} CPULoad={:.2f}", node.held_cpus, node.cpus,
                   node.report.topology.cpus.count(), node.load),
            "AvailableFeatures=" + node.features(),
            "ActiveFeatures=" + node.features(),
            "Gres=" + NodeFacts::gres(node.gpus, node.shards),
            format("NodeAddr={0} NodeHostName={0} Version={1}", node.name, slurm_version),
            format("OS={} {} {}", system.sysname, system.release, system.version),
            format("RealMemory={} AllocMem={} FreeMem={} Sockets={} Boards=1",
                   whole_mebibytes(node.report.topology.memory()),
                   whole_mebibytes(node.held_memory), whole_mebibytes(node.free_memory),
                   node.sockets()),
            format("State={} ThreadsPerCore={} TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A",
                   join(node.state_flags(), "+"), node.threads_per_core()),
            "Partitions=" + join(node.partition_names(), ","),
            "BootTime=" + date_or(node.booted, ""),
            "CfgTRES=" + node.resources(),
            "AllocTRES=" + node.held_resources(),
            node.is_drained() ? format("Reason={} [{}@{}]", node.report.drain_reason.value_or(""),
                                       node.drainer().value(), date_or(node.report.drained, ""))
                              : ""};
}

std::string default_memory(std::optional<Bytes> each) {
    return each ? format("DefMemPerCPU={}", whole_mebibytes(*each)) : "DefMemPerNode=UNLIMITED";
}

Block partition_block(const NodeFacts& node, const PartitionReport& partition) {
    const auto& groups = partition.allowed_groups;
    return {"PartitionName=" + partition.name,
            format("AllowGroups={} AllowAccounts=ALL AllowQos=ALL",
                   groups.empty() ? "ALL" : join(groups, ",")),
            format("AllocNodes=ALL Default={} QoS=N/A", partition.is_default ? "YES" : "NO"),
            format("DefaultTime={} DisableRootJobs=NO ExclusiveUser=NO GraceTime={} Hidden={}",
                   clock_or(partition.default_time, "NONE"),
                   partition.preemptible ? partition.grace / 1s : 0,
                   partition.hidden ? "YES" : "NO"),
            format("MaxNodes=UNLIMITED MaxTime={} MinNodes=0 LLN=NO MaxCPUsPerNode={}",
                   clock_or(partition.max_time, "UNLIMITED"),
                   partition.max_cpus ? std::to_string(*partition.max_cpus) : "UNLIMITED"),
            "Nodes=" + node.name,
            format("PriorityJobFactor=1 PriorityTier={} RootOnly=NO ReqResv=NO OverSubscribe=NO",
                   partition.priority),
            format("OverTimeLimit=NONE PreemptMode={}", partition.preemptible ? "REQUEUE" : "OFF"),
            format("State=UP TotalCPUs={} TotalNodes=1 SelectTypeParameters=NONE", node.cpus),
            default_memory(partition.default_memory_per_cpu) + " MaxMemPerNode=UNLIMITED",
            format("TRES={},node=1", node.resources())};
}

/// Those of Slurm's settings that tools read, with the values that describe corral.
std::string describe_settings(const NodeFacts& node) {
    const auto seconds = [](Usec span) { return format("{} sec", span / 1s); };
    const auto memory = split(default_memory(node.report.default_memory_per_cpu), '=');
    std::string text = format("Configuration data as of {}\n", format_time(wall_now()));
    for (const auto& [key, value] : std::initializer_list<std::pair<std::string, std::string>>{
             {"AccountingStorageEnforce", "none"},
             {"AccountingStorageType", "accounting_storage/slurmdbd"},
             {"ClusterName", cluster_name},
             {memory[0], memory[1]},
             {"GresTypes", node.shards > 0 ? "gpu,shard"
                           : node.gpus > 0 ? "gpu"
                                           : "(null)"},
             {"JobAcctGatherType", "jobacct_gather/cgroup"},
             {"KillWait", seconds(node.report.kill_wait)},
             {"MaxArraySize", std::to_string(node.report.max_array_size)},
             {"MaxTasksPerNode", std::to_string(most_tasks)},
             {"MinJobAge", seconds(ended_jobs_stay)},
             {"MpiDefault", "pmix"},
             {"ProctrackType", "proctrack/cgroup"},
             {"SchedulerType", "sched/backfill"},
             {"SelectType", "select/cons_tres"},
             {"SelectTypeParameters", "CR_CPU_MEMORY"},
             {"SLURM_VERSION", slurm_version},
             {"SlurmctldHost[0]", node.name}})
        text += format("{:<23} = {}\n", key, value);
    return text + format("\nSlurmctld(primary) at {} is UP\n", node.name);
}

int show_hosts(std::string_view entity, const std::vector<std::string>& words) {
    const std::string list = words.empty() ? environment_or("SLURM_JOB_NODELIST", "") : words[0];
    if (list.empty())
        fail_invalid("host list is empty");
    const Hosts hosts = expand_hostlist(list);
    print((entity.starts_with("hostlists") ? compress_hostlist(hosts)
           : entity.starts_with("hostl")   ? compress_in_order(hosts)
                                           : join(hosts, "\n")) +
          "\n");
    return 0;
}

/// On stdout, as Slurm has it.
int not_found(const char* entity, const std::string& name) {
    print(format("{} {} not found\n", entity, printable(name)));
    return 1;
}

int show_reservations(const NodeFacts& node, const Arguments& given,
                      const std::vector<std::string>& names) {
    std::vector<Reservation> shown = node.report.reservations;
    std::erase_if(shown, [&](const auto& each) { return !names.empty() && each.name != names[0]; });
    if (shown.empty() && !names.empty())
        return not_found("Reservation", names[0]);
    if (asks_for_document(given))
        return print_document(
            given, "reservations", shown,
            [&](const Reservation& each) { return reservation_document(node, each); }, updated);
    if (shown.empty())
        print(reservation_screen(node, false));
    for (const Reservation& each : shown)
        print_block(given, reservation_lines(node, each));
    return 0;
}

int show_licenses(const NodeFacts& node, const Arguments& given,
                  const std::vector<std::string>& names) {
    std::vector<LicenseReport> shown = node.report.licenses;
    std::erase_if(shown, [&](const auto& each) { return !names.empty() && each.name != names[0]; });
    const auto reserved = [&](const LicenseReport& license) {
        int64_t count = 0;
        for (const Reservation& each : node.report.reservations)
            if (each.covers(wall_now()))
                count += amount_of(each.amounts, std::string(kind::license) + license.name);
        return count;
    };
    if (asks_for_document(given))
        return print_document(
            given, "licenses", shown,
            [&](const LicenseReport& each) { return license_document(each, reserved(each)); },
            updated);
    if (node.report.licenses.empty())
        print("No licenses configured in Slurm.\n");
    for (const LicenseReport& each : shown)
        print(format("LicenseName={}{}Total={} Used={} Free={} Reserved={} Remote=no\n",
                     printable(each.name), given.has("oneliner") ? " " : "\n    ", each.total,
                     each.used, each.total - each.used, reserved(each)));
    return 0;
}

int show_of_node(const NodeFacts& node, const Arguments& given, const std::string& entity,
                 const std::vector<std::string>& names) {
    if (abbreviates(entity, "config", 1)) {
        print(describe_settings(node));
    } else if (abbreviates(entity, "nodes", 1) || entity == "nodename") {
        if (!names.empty() && names[0] != "localhost" &&
            std::ranges::count(expand_hostlist(names[0]), node.name) == 0)
            return not_found("Node", names[0]);
        if (asks_for_document(given))
            return print_document(given, "nodes", std::span(&node, 1), node_document, updated);
        print_block(given, node_block(node));
    } else if (abbreviates(entity, "partitions", 1) || entity == "partitionname") {
        if (node.partitions(names).empty())
            return not_found("Partition", names[0]);
        if (asks_for_document(given))
            return print_document(
                given, "partitions", node.partitions(names),
                [&](const PartitionReport& each) { return partition_document(node, each); },
                updated);
        for (const PartitionReport& each : node.partitions(names))
            print_block(given, partition_block(node, each));
    } else if (abbreviates(entity, "reservations", 1) || entity == "reservationname") {
        return show_reservations(node, given, names);
    } else if (abbreviates(entity, "licenses", 1)) {
        return show_licenses(node, given, names);
    } else {
        return bare_error(format("invalid entity:{} for keyword:show", entity));
    }
    return 0;
}

} // namespace

int show_entity(NodeClient& node, const Arguments& given, const std::vector<std::string>& words) {
    if (words.empty())
        return bare_error("too few arguments for keyword:show");
    // "job=7" is as good as "job 7".
    const std::string entity = lowercase(cut(words[0], '=').first);
    std::vector<std::string> rest(words.begin() + 1, words.end());
    if (entity.size() < words[0].size())
        rest.emplace(rest.begin(), cut(words[0], '=').second);
    if (abbreviates(entity, "jobs", 1) || abbreviates(entity, "jobid", 1) ||
        abbreviates(entity, "steps", 2))
        return show_jobs(node, given, rest, entity[0] == 's');
    if (abbreviates(entity, "hostnames", 5) || abbreviates(entity, "hostlistsorted", 5))
        return show_hosts(entity, rest);
    return show_of_node(NodeFacts(node.node()), given, entity, rest);
}

} // namespace corral::cli::slurm
