// squeue.
#include "cli/slurm/commands.h"
#include "cli/slurm/job_documents.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/sorted_lines.h"
#include "job/slurm_words.h"

#include <unistd.h>

namespace corral::cli::slurm {
namespace {

struct Queued : Row {
    Queued(Row row, NodeClient& client, Units chosen)
        : Row(std::move(row)), daemon(&client), units(chosen) {}

    NodeClient* daemon;
    Units units;
};

using Line = const Queued&;

std::string or_null(const std::optional<std::string>& text) {
    return text.value_or("(null)");
}

std::optional<Usec> time_left(Line job) {
    const auto limit = job.record->time_limit;
    return limit ? std::optional(std::max(*limit - job.elapsed() / 1s * Usec(1s), 0us))
                 : std::nullopt;
}

std::string limit_text(std::optional<Usec> limit) {
    return limit ? short_clock(*limit) : "UNLIMITED";
}

int64_t rank_of(std::optional<Usec> time) {
    return time.value_or(Usec::max()).count();
}

Bytes least_memory(Line job) {
    return job.asked().memory_per_cpu.value_or(job.asked().memory.value_or(Bytes(0)));
}

std::string gpus_per_node(Line job) {
    return job.gpus() > 0 ? job.gpus_per_node() : "N/A";
}

std::string reason_or_node(Line job) {
    return job.node().empty() || job.reason() != "None" ? format("({})", job.reason()) : job.node();
}

std::string stream_of(Line job, std::string Asked::*stream) {
    return job.is_batch() && !job.is_hidden() ? job.file(stream) : "N/A";
}

// clang-format off
constexpr Column<Queued> queue_fields[] = {
    {'a', "Account", "ACCOUNT", [](Line job) { return or_null(job.record->labels.account); }},
    {0, "AccrueTime", "ACCRUE_TIME", [](Line job) { return date_or(job.eligible(), "N/A"); }},
    {0, "AllocNodes", "ALLOC_NODES", [](Line job) { return job.record->node; }},
    {'F', "ArrayJobID", "ARRAY_JOB_ID", [](Line job) { return job.array_job().text(); }},
    {'K', "ArrayTaskID", "ARRAY_TASK_ID", [](Line job) { return job.array_tasks().value_or("N/A"); }},
    {0, "BatchFlag", "BATCH_FLAG", [](Line job) { return format("{:d}", job.is_batch()); }},
    {'B', "BatchHost", "EXEC_HOST", [](Line job) { return job.node().empty() ? "n/a" : job.node(); }},
    {0, "Cluster", "CLUSTER", cluster_name},
    {'o', "Command", "COMMAND", [](Line job) { return job.command(); }},
    {'k', "Comment", "COMMENT", [](Line job) { return or_null(job.record->comment); }},
    {'O', "Contiguous", "CONTIGUOUS", "0"},
    {'I', "Cores", "CORES_PER_SOCKET", "*"},
    {'X', "CoreSpec", "CORE_SPEC", "N/A"},
    {0, "cpus-per-task", "CPUS_PER_TASK", [](Line job) { return std::to_string(job.asked().cpus_per_task.value_or(1)); }},
    {0, "Deadline", "DEADLINE", [](Line job) { return date_or(job.asked().deadline, "N/A"); }},
    {'E', "Dependency", "DEPENDENCY", [](Line job) { return describe_dependency(job, *job.daemon); }},
    {0, "EligibleTime", "ELIGIBLE_TIME", [](Line job) { return date_or(job.eligible(), "N/A"); }},
    {'e', "EndTime", "END_TIME", [](Line job) { return date_or(job.expected_end(), job.start() ? "NONE" : "N/A"); },
     [](Line job) { return rank_of(job.expected_end()); }},
    {'x', "ExcNodes", "EXC_NODES", [](Line job) { return job.flag("exclude"); }},
    {0, "exit_code", "EXIT_CODE", [](Line job) { return job.exit_code(); }},
    {'f', "Feature", "FEATURES", [](Line job) { return or_null(job.record->labels.constraint); }},
    {0, "Gres", "TRES_PER_NODE", gpus_per_node},
    {'G', "GroupID", "GROUP", [](Line job) { return std::to_string(owner(job.record->uid).gid); }},
    {'g', "GroupName", "GROUP", [](Line job) { return owner(job.record->uid).group; }},
    {'i', "JobArrayID", "JOBID", [](Line job) { return job.id(); }},
    {'A', "JobID", "JOBID", [](Line job) { return job.raw_id(); }},
    {'W', "Licenses", "LICENSES", [](Line job) { return or_null(job.record->labels.licenses); }},
    {0, "MaxCPUs", "MAX_CPUS", [](Line job) { return std::to_string(job.cpus()); }},
    {0, "MaxNodes", "MAX_NODES", "1"},
    {'c', "MinCpus", "MIN_CPUS", [](Line job) { return std::to_string(job.least_cpus()); }},
    {'m', "MinMemory", "MIN_MEMORY", [](Line job) { return mebibytes(least_memory(job), job.units); },
     [](Line job) { return least_memory(job).count(); }},
    {0, "MinTime", "TIME_MIN", [](Line job) { return job.least_time() ? short_clock(*job.least_time()) : "N/A"; }},
    {'d', "MinTmpDisk", "MIN_TMP_DISK", "0"},
    {'j', "Name", "NAME", [](Line job) { return job.name(); }},
    {'y', "Nice", "NICE", [](Line job) { return std::to_string(job.nice()); }},
    {'N', "NodeList", "NODELIST", [](Line job) { return job.node(); }},
    {'C', "NumCPUs", "CPUS", [](Line job) { return std::to_string(job.cpus()); }},
    {'D', "NumNodes", "NODES", "1"},
    {0, "NumTasks", "TASKS", [](Line job) { return std::to_string(job.record->ntasks); }},
    {'h', "OverSubscribe", "OVER_SUBSCRIBE", [](Line job) { return std::string(job.asked().exclusive ? "NO" : "OK"); }},
    {'P', "Partition", "PARTITION", [](Line job) { return job.partition(); }},
    {0, "PendingTime", "PENDING_TIME",
     [](Line job) { return std::to_string((job.start().value_or(wall_now()) - job.record->submitted) / 1s); }},
    {'p', "Priority", "PRIORITY", [](Line job) { return format("{:.14f}", static_cast<double>(job.priority()) / UINT32_MAX); },
     [](Line job) { return job.priority(); }},
    {'Q', "PriorityLong", "PRIORITY", [](Line job) { return std::to_string(job.priority()); }},
    {'q', "QOS", "QOS", [](Line job) { return job.record->labels.qos.value_or(default_qos); }},
    {'r', "Reason", "REASON", [](Line job) { return job.reason(); }},
    {'R', "ReasonList", "NODELIST(REASON)", reason_or_node},
    {'n', "ReqNodes", "REQ_NODES", [](Line job) { return job.flag("nodelist"); }},
    {0, "Requeue", "REQUEUE", [](Line job) { return format("{:d}", job.asked().requeue != false); }},
    {'v', "Reservation", "RESERVATION", [](Line job) { return or_null(job.record->labels.reservation); }},
    {0, "RestartCnt", "RESTART_COUNT", [](Line job) { return std::to_string(job.record->restarts); }},
    {'Y', "SchedNodes", "SCHEDNODES", "(null)"},
    {'z', "SCT", "S:C:T", "*:*:*"},
    {'H', "Sockets", "SOCKETS_PER_NODE", "*"},
    {'S', "StartTime", "START_TIME", [](Line job) { return date_or(job.expected_start(), "N/A"); },
     [](Line job) { return rank_of(job.expected_start()); }},
    {'T', "State", "STATE", [](Line job) { return job.state(); }},
    {'t', "StateCompact", "ST", [](Line job) { return state_code(job.state()); }},
    {0, "StdErr", "STDERR", [](Line job) { return stream_of(job, &Asked::error); }},
    {0, "StdIn", "STDIN", [](Line job) { return stream_of(job, &Asked::input); }},
    {0, "StdOut", "STDOUT", [](Line job) { return stream_of(job, &Asked::output); }},
    {0, "StepID", "STEPID", [](Line job) { return job.id(); }},
    {0, "StepName", "NAME", [](Line job) { return job.name(); }},
    {0, "StepState", "STATE", [](Line job) { return job.state(); }},
    {'V', "SubmitTime", "SUBMIT_TIME", [](Line job) { return date_or(job.record->submitted, ""); }},
    {'J', "Threads", "THREADS_PER_CORE", "*"},
    {'L', "TimeLeft", "TIME_LEFT", [](Line job) { return limit_text(time_left(job)); },
     [](Line job) { return rank_of(time_left(job)); }},
    {'l', "TimeLimit", "TIME_LIMIT", [](Line job) { return limit_text(job.record->time_limit); },
     [](Line job) { return rank_of(job.record->time_limit); }},
    {'M', "TimeUsed", "TIME", [](Line job) { return short_clock(job.elapsed()); },
     [](Line job) { return job.elapsed().count(); }},
    {0, "tres", "TRES_ALLOC", [](Line job) { return job.resources(job.units); }},
    {0, "tres-alloc", "TRES_ALLOC", [](Line job) { return job.resources(job.units); }},
    {0, "tres-per-job", "TRES_PER_JOB", "N/A"},
    {'b', "tres-per-node", "TRES_PER_NODE", gpus_per_node},
    {0, "tres-per-task", "TRES_PER_TASK", "N/A"},
    {'U', "UserID", "UID", [](Line job) { return std::to_string(job.record->uid); }},
    {'u', "UserName", "USER", [](Line job) { return owner(job.record->uid).name; }},
    {'w', "WCKey", "WCKEY", [](Line job) { return job.flag("wckey", "(null)"); }},
    {'Z', "WorkDir", "WORK_DIR", [](Line job) { return job.is_hidden() ? "(null)" : job.record->cwd; }},
};
// clang-format on

/// For steps, two letters have another meaning.
std::vector<Cell> cells_for_steps(std::vector<Cell> cells) {
    for (Cell& cell : cells) {
        if (cell.by_letter && (cell.field == "i" || cell.field == "A")) {
            cell.field = cell.field == "i" ? "StepID" : "NumTasks";
            cell.by_letter = false;
        }
    }
    return cells;
}

const char* usual_queue_format(const Arguments& given) {
    if (given.has("steps"))
        return "%.15i %.8j %.9P %.8u %.9M %N";
    if (given.has("start"))
        return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    return given.has("long") ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                             : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

SlurmSelection queue_selection(const Arguments& given) {
    SlurmSelection selection(given);
    std::vector<std::string> ids = values_of(given, given.has("steps") ? "steps" : "jobs");
    // As in "squeue -j 7", where the ids are no part of the option.
    if (!given.rest.empty() && !given.has("jobs") && !given.has("steps"))
        fail_invalid("Unrecognized option: {}", given.rest[0]);
    ids.insert(ids.end(), given.rest.begin(), given.rest.end());
    selection.set_specs(
        parse_specs(ids.empty() ? values_of(given, "jobs") : ids, "Invalid job id:"));
    if (given.has("start") && !given.has("state"))
        selection.states = {"PENDING"};
    for (const std::string& name : selection.unknown_users)
        say_error("Invalid user: " + name);
    return selection;
}

bool is_remembered(NodeClient& node, const Id& job) {
    return !current_rows(node, SlurmSelection(parse_specs({job.text()})), true).empty();
}

void show_queue(NodeClient& node, const Arguments& given, const SlurmSelection& selection,
                const Layout<Queued>& layout, Printer& out) {
    const auto is_live = [](const std::string& state) {
        return state == "PENDING" || state == "RUNNING" || state == "SUSPENDED" ||
               state == "COMPLETING";
    };
    const bool ended = given.has("state") && (selection.states.empty() ||
                                              !std::ranges::all_of(selection.states, is_live));
    const bool steps = given.has("steps");
    const bool unfolds = given.has("array");
    const auto unwanted = given.has("notme") ? std::optional(getuid()) : std::nullopt;
    const Units units{{}, given.has("noconvert")};
    SortedLines<Queued> lines(layout);
    std::optional<Document> document;
    if (asks_for_document(given))
        document.emplace(given, steps ? "steps" : "jobs", out);
    each_current_row(node, selection, ended, [&](Row&& row) {
        if (row.is_step() != steps || row.record->uid == unwanted)
            return;
        if (document)
            document->add(steps ? step_document(row) : job_document(row, node));
        else if (row.tasks && unfolds)
            lines.add_elements({std::move(row), node, units});
        else
            lines.add({std::move(row), node, units});
    });
    if (document)
        return document->finish(steps ? updated : scheduled);
    out.add(given.has("clusters") ? format("CLUSTER: {}\n", cluster_name) : "");
    out.add(given.has("noheader") ? "" : layout.heading());
    lines.print(out);
}

int run_squeue(Invocation& invocation, const Arguments& given) {
    const SlurmSelection selection = queue_selection(given);
    const std::vector<Cell> cells = chosen_format(given, usual_queue_format(given));
    const std::string order = given.has("steps") ? "P,i" : given.has("start") ? "S" : "P,t,-p";
    const Layout<Queued> layout(queue_fields, given.has("steps") ? cells_for_steps(cells) : cells,
                                given.has("sort") ? given.list("sort") : split(order, ','));
    NodeClient node(invocation);
    if (selection.specs().size() == 1 && !asks_for_document(given) &&
        !is_remembered(node, selection.specs().begin()->first)) {
        std::fputs("slurm_load_jobs error: Invalid job id specified\n", stderr);
        return 1;
    }
    show_repeatedly(given, [&](Printer& out) { show_queue(node, given, selection, layout, out); });
    return 0;
}

} // namespace

Command squeue() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"squeue [OPTIONS]", "Lists the jobs that run or wait.", {
        {"account accounts", 'A', Value, Works, "Only jobs of those accounts", "SQUEUE_ACCOUNT"},
        {"all", 'a', Nothing, Ignored},
        {"array", 'r', Nothing, Works, "A row for each waiting element of an array", "SQUEUE_ARRAY"},
        {"array-unique", 0, Nothing, Ignored},
        {"clusters cluster", 'M', Value, Works, "Name the cluster first; any name stands for this one"},
        {"expand-patterns", 0, Nothing, Ignored},
        {"federation", 0, Nothing, Ignored},
        {"format", 'o', Value, Works, "Fields by letter, like '%.10i %j'", "SQUEUE_FORMAT"},
        {"Format", 'O', Value, Works, "Fields by name, like JobID:10,Name", "SQUEUE_FORMAT2"},
        {"hide", 0, Nothing, Ignored},
        {"iterate", 'i', Value, Works, "Show it again every so many seconds"},
        {"jobs", 'j', MaybeValue, Works, "Only those jobs"},
        {"json", 0, MaybeValue, Works, "Print Slurm's JSON"},
        {"licenses", 'L', Value, Works, "Only jobs that named those licenses"},
        {"local", 0, Nothing, Ignored},
        {"long", 'l', Nothing, Works, "Show the state in full, and the time limit"},
        {"me", 0, Nothing, Works, "Only your jobs"},
        {"name", 'n', Value, Works, "Only jobs of those names", "SQUEUE_NAMES"},
        {"noconvert", 0, Nothing, Works, "Leave sizes in MiB"},
        {"nodelist node nodes", 'w', Value, Works, "Only jobs that run on those nodes"},
        {"noheader", 'h', Nothing, Works, "Leave out the headings"},
        {"notme", 0, Nothing, Works, "Only other users' jobs"},
        {"only-job-state", 0, Nothing, Ignored},
        {"partition partitions", 'p', Value, Works, "Only jobs of those partitions", "SQUEUE_PARTITION"},
        {"priority", 'P', Nothing, Ignored},
        {"qos", 'q', Value, Works, "Only jobs of those QOS", "SQUEUE_QOS"},
        {"reservation", 'R', Value, Works, "Only jobs of that reservation"},
        {"sibling", 0, Nothing, Ignored},
        {"sort", 'S', Value, Works, "The order, like P,-t,i", "SQUEUE_SORT"},
        {"start", 0, Nothing, Works, "Show when waiting jobs are expected to start"},
        {"state states", 't', Value, Works, "Only jobs in those states, or all", "SQUEUE_STATES"},
        {"steps", 's', MaybeValue, Works, "List steps, or only those"},
        {"user users", 'u', Value, Works, "Only those users' jobs", "SQUEUE_USERS"},
        {"verbose", 'v', Nothing, Ignored},
        {"yaml", 0, MaybeValue, Works, "The same, as YAML"},
    }, run_squeue};
    // clang-format on
}

} // namespace corral::cli::slurm
