#include "cli/slurm/accounts.h"

#include "base/directory.h"
#include "cli/slurm_syntax.h"
#include "job/slurm_words.h"

#include <pwd.h>

namespace corral::cli::slurm {
namespace {

using Cited = const Accounted&;

/// Many columns are only a job's, or only a step's.
std::string of_job(Cited row, const std::string& text) {
    return row.is_step() ? "" : text;
}

std::string of_step(Cited row, const std::string& text) {
    return row.is_step() ? text : "";
}

std::string step_size(Cited row, std::optional<Bytes> size) {
    return row.is_step() && size ? bytes(*size, row.units) : "";
}

std::optional<Bytes> per_task(Cited row, std::optional<Bytes> all) {
    return all ? std::optional(Bytes(all->count() / row.record->ntasks)) : std::nullopt;
}

/// Disks are counted for the step as a whole.
std::optional<Bytes> of_only_task(Cited row, std::optional<Bytes> all) {
    return row.record->ntasks == 1 ? all : std::nullopt;
}

std::optional<Bytes> mean_rss(Cited row) {
    if (row.view->alive)
        return of_only_task(row, largest_rss(row));
    Bytes sum;
    for (const TaskRecord& task : row.record->tasks)
        sum = sum + task.max_rss.value_or(Bytes(0));
    return sum > Bytes(0) ? std::optional(kibibyte * (per_task(row, sum)->count() / 1024))
                          : std::nullopt;
}

std::string rank_with_largest_rss(Cited row) {
    const auto& tasks = row.record->tasks;
    const auto found = std::ranges::max_element(tasks, {}, &TaskRecord::max_rss);
    return found != tasks.end() && (found->max_rss || tasks.size() == 1)
               ? std::to_string(found->rank)
               : "";
}

const TaskRecord* idlest_task(Cited row) {
    const auto& tasks = row.record->tasks;
    const auto found = std::ranges::min_element(tasks, {}, &TaskRecord::cpu);
    return found != tasks.end() && found->cpu() ? &*found : nullptr;
}

std::string cpu_of(std::optional<Usec> time) {
    return cpu_time(time.value_or(0us));
}

std::string joules(Cited row) {
    return row.record->energy.joules ? format("{:.0f}", *row.record->energy.joules) : "";
}

std::string total_use(Cited row) {
    const auto cpu = row.record->usage.cpu();
    const auto memory =
        row.record->memory_anon_peak ? row.record->memory_anon_peak : largest_rss(row);
    if (!row.is_step() || !cpu)
        return {};
    return format("cpu={}{}{}", format_clock(*cpu),
                  joules(row).empty() ? "" : ",energy=" + joules(row),
                  memory ? ",mem=" + bytes(*memory, row.units) : "");
}

const char* no_limit(Cited row) {
    return row.start() ? "UNLIMITED" : "Partition_Limit";
}

/// Slurm's database has these in another order than its controller.
std::string accounted_resources(Cited row) {
    std::vector<std::string> parts = split(row.resources(row.units), ',');
    std::ranges::sort(parts);
    return join(parts, ",");
}

/// For what corral's own commands made, it is the command alone.
std::string typed_line(Cited row) {
    if (row.record->submit_line || row.is_hidden())
        return row.record->submit_line.value_or("");
    const char* command = row.is_step() || row.record->job_kind == JobKind::Step ? "srun "
                          : row.is_batch()                                       ? "sbatch "
                                                                                 : "salloc ";
    std::vector<std::string> words = row.record->command;
    if (row.is_batch() && !row.is_step() && words.at(0) == "wrap")
        words[0] = "--wrap";
    return row.is_step() && row.name() == "batch" ? "" : command + join(words, " ");
}

std::string pids_of(Cited row) {
    std::vector<std::string> pids;
    for (const pid_t pid : row.pids())
        pids.push_back(std::to_string(pid));
    return join(pids, ",");
}

std::string script_file(Cited row, std::string Asked::*stream) {
    return row.is_batch() && !row.is_step() && !row.is_hidden() ? row.file(stream) : "";
}

/// What corral does not measure stays empty, as with a Slurm that gathers nothing.
// clang-format off
constexpr Column<Accounted> accounting_table[] = {
    {"Account", 10, [](Cited row) { return row.record->labels.account.value_or(""); }},
    {"AdminComment", 15, ""},
    {"AllocCPUS", 10, [](Cited row) { return std::to_string(row.cpus()); }},
    {"AllocNodes", 10, [](Cited row) { return format("{:d}", !row.node().empty()); }},
    {"AllocTRES", 10, [](Cited row) {
         return row.node().empty() ? "" : accounted_resources(row); }},
    {"AssocID", 7, "0"},
    {"AveCPU", 10, [](Cited row) {
         const auto cpu = row.record->usage.cpu();
         return of_step(row, cpu ? format_clock(*cpu / row.record->ntasks) : ""); }},
    {"AveCPUFreq", 10, ""},
    {"AveDiskRead", 14, [](Cited row) { return step_size(row, per_task(row, row.record->usage.io_read)); }},
    {"AveDiskWrite", 14, [](Cited row) { return step_size(row, per_task(row, row.record->usage.io_write)); }},
    {"AvePages", 10, ""},
    {"AveRSS", 10, [](Cited row) { return step_size(row, mean_rss(row)); }},
    {"AveVMSize", 10, ""},
    {"BlockID", 16, ""},
    {"Cluster", 10, cluster_name},
    {"Comment", 14, [](Cited row) { return of_job(row, row.record->comment.value_or("")); }},
    {"Constraints", 19, [](Cited row) { return of_job(row, row.record->labels.constraint.value_or("")); }},
    {"ConsumedEnergy", 14, joules},
    {"ConsumedEnergyRaw", 17, joules},
    {"Container", 19, ""},
    {"CPUTime", 10, [](Cited row) { return format_clock(row.elapsed() / 1s * row.cpus() * 1s); }},
    {"CPUTimeRAW", 10, [](Cited row) { return std::to_string(row.elapsed() / 1s * row.cpus()); }},
    {"DBIndex", 10, [](Cited row) { return row.record->id.job().text(); }},
    {"DerivedExitCode", 15, [](Cited row) {
         return of_job(row, format("{}:{}", row.derived.exit_code.value_or(0), row.derived.signal.value_or(0))); }},
    {"Elapsed", 10, [](Cited row) { return format_clock(row.elapsed()); }},
    {"ElapsedRaw", 10, [](Cited row) { return std::to_string(row.elapsed() / 1s); }},
    {"Eligible", 19, [](Cited row) { return date_or(row.eligible(), "Unknown"); }},
    {"End", 19, [](Cited row) { return date_or(row.record->end, "Unknown"); }},
    {"ExitCode", 8, [](Cited row) { return row.exit_code(); }},
    {"Extra", 14, [](Cited row) { return row.flag("extra"); }},
    {"FailedNode", 10, ""},
    {"Flags", 19, ""},
    {"GID", 6, [](Cited row) { return of_job(row, std::to_string(owner(row.record->uid).gid)); }},
    {"Group", 9, [](Cited row) { return of_job(row, owner(row.record->uid).group); }},
    {"JobID", -12, [](Cited row) { return row.id(); }},
    {"JobIDRaw", -12, [](Cited row) { return row.raw_id(); }},
    {"JobName", 10, [](Cited row) { return row.name(); }},
    {"Layout", 9, ""},
    {"Licenses", 20, [](Cited row) { return of_job(row, row.record->labels.licenses.value_or("")); }},
    {"MaxDiskRead", 12, [](Cited row) { return step_size(row, of_only_task(row, row.record->usage.io_read)); }},
    {"MaxDiskReadNode", 15, ""},
    {"MaxDiskReadTask", 15, ""},
    {"MaxDiskWrite", 12, [](Cited row) { return step_size(row, of_only_task(row, row.record->usage.io_write)); }},
    {"MaxDiskWriteNode", 16, ""},
    {"MaxDiskWriteTask", 16, ""},
    {"MaxPages", 8, ""},
    {"MaxPagesNode", 12, ""},
    {"MaxPagesTask", 14, ""},
    {"MaxRSS", 10, [](Cited row) { return step_size(row, largest_rss(row)); }},
    {"MaxRSSNode", 10, [](Cited row) { return of_step(row, row.node()); }},
    {"MaxRSSTask", 10, rank_with_largest_rss},
    {"MaxVMSize", 10, ""},
    {"MaxVMSizeNode", 14, ""},
    {"MaxVMSizeTask", 14, ""},
    {"McsLabel", 12, [](Cited row) { return row.flag("mcs-label"); }},
    {"MinCPU", 10, [](Cited row) { return idlest_task(row) ? format_clock(*idlest_task(row)->cpu()) : ""; }},
    {"MinCPUNode", 10, [](Cited row) { return of_step(row, row.node()); }},
    {"MinCPUTask", 10, [](Cited row) { return idlest_task(row) ? std::to_string(idlest_task(row)->rank) : ""; }},
    {"NCPUS", 10, [](Cited row) { return std::to_string(row.cpus()); }},
    {"NNodes", 8, "1"},
    {"NodeList", 15, [](Cited row) { return row.node().empty() ? "None assigned" : row.node(); }},
    {"NTasks", 8, [](Cited row) { return of_step(row, std::to_string(row.record->ntasks)); }},
    {"Partition", 10, [](Cited row) { return of_job(row, row.partition()); }},
    {"Pids", 20, pids_of},
    {"Planned", 10, [](Cited row) { return of_job(row, format_clock(time_waited(row))); }},
    {"PlannedCPU", 10, [](Cited row) { return of_job(row, format_clock(time_waited(row) * row.cpus())); }},
    {"PlannedCPURAW", 13, [](Cited row) { return of_job(row, std::to_string(time_waited(row) / 1s * row.cpus())); }},
    {"Priority", 10, [](Cited row) { return of_job(row, std::to_string(row.priority())); }},
    {"QOS", 10, [](Cited row) { return of_job(row, row.record->labels.qos.value_or(default_qos)); }},
    {"QOSRAW", 6, [](Cited row) { return of_job(row, "1"); }},
    {"Reason", 22, [](Cited row) { return of_job(row, row.is_pending() ? row.reason() : "None"); }},
    {"ReqCPUFreq", 10, "Unknown"},
    {"ReqCPUFreqGov", 13, "Unknown"},
    {"ReqCPUFreqMax", 13, "Unknown"},
    {"ReqCPUFreqMin", 13, "Unknown"},
    {"ReqCPUS", 8, [](Cited row) {
         return std::to_string(row.is_step() ? row.cpus() : row.record->ntasks * row.asked().cpus_per_task.value_or(1)); }},
    {"ReqMem", 10, [](Cited row) { return of_job(row, mebibytes(row.memory().value_or(Bytes(0)), row.units)); }},
    {"ReqNodes", 8, "1"},
    {"ReqTRES", 10, [](Cited row) { return of_job(row, accounted_resources(row)); }},
    {"Reservation", 20, [](Cited row) { return of_job(row, row.record->labels.reservation.value_or("")); }},
    {"ReservationId", 8, ""},
    {"Reserved", 10, [](Cited row) { return of_job(row, format_clock(time_waited(row))); }},
    {"Restarts", 8, [](Cited row) { return of_job(row, std::to_string(row.record->restarts)); }},
    {"Start", 19, [](Cited row) { return date_or(row.start(), row.view->alive ? "Unknown" : "None"); }},
    {"State", 10, [](Cited row) { return row.ended_with_job && row.state() == "CANCELLED" ? row.state() : accounted_state(row); }},
    {"StdErr", 20, [](Cited row) { return script_file(row, &Asked::error); }},
    {"StdIn", 20, [](Cited row) { return script_file(row, &Asked::input); }},
    {"StdOut", 20, [](Cited row) { return script_file(row, &Asked::output); }},
    {"Submit", 19, [](Cited row) { return date_or(row.is_step() ? row.start() : row.record->submitted, "Unknown"); }},
    {"SubmitLine", 20, typed_line},
    {"Suspended", 10, [](Cited row) { return format_clock(row.record->suspended.value_or(0us)); }},
    {"SystemComment", 15, ""},
    {"SystemCPU", 10, [](Cited row) { return cpu_of(row.record->usage.cpu_system); }},
    {"Timelimit", 10, [](Cited row) {
         return of_job(row, row.record->time_limit ? format_clock(*row.record->time_limit) : no_limit(row)); }},
    {"TimelimitRaw", 10, [](Cited row) {
         const auto limit = row.record->time_limit;
         return of_job(row, limit ? std::to_string((*limit + 59s) / 1min) : no_limit(row)); }},
    {"TotalCPU", 10, [](Cited row) { return cpu_of(row.record->usage.cpu()); }},
    {"TRESUsageInAve", 14, ""},
    {"TRESUsageInMax", 14, [](Cited row) { return row.record->ntasks == 1 ? total_use(row) : ""; }},
    {"TRESUsageInMaxNode", 18, ""},
    {"TRESUsageInMaxTask", 18, ""},
    {"TRESUsageInMin", 14, ""},
    {"TRESUsageInMinNode", 18, ""},
    {"TRESUsageInMinTask", 18, ""},
    {"TRESUsageInTot", 14, total_use},
    {"TRESUsageOutAve", 15, ""},
    {"TRESUsageOutMax", 15, ""},
    {"TRESUsageOutMaxNode", 19, ""},
    {"TRESUsageOutMaxTask", 19, ""},
    {"TRESUsageOutMin", 15, ""},
    {"TRESUsageOutMinNode", 19, ""},
    {"TRESUsageOutMinTask", 19, ""},
    {"TRESUsageOutTot", 15, ""},
    {"UID", 6, [](Cited row) { return of_job(row, std::to_string(row.record->uid)); }},
    {"User", 9, [](Cited row) { return of_job(row, owner(row.record->uid).name); }},
    {"UserCPU", 10, [](Cited row) { return cpu_of(row.record->usage.cpu_user); }},
    {"WCKey", 10, [](Cited row) { return row.flag("wckey"); }},
    {"WCKeyID", 10, ""},
    {"WorkDir", 20, [](Cited row) { return of_job(row, row.record->cwd); }},
};
// clang-format on

} // namespace

Usec time_waited(const Row& row) {
    const Record& job = *row.record;
    return row.start().value_or(job.end.value_or(wall_now())) - job.submitted;
}

std::string accounted_state(const Row& row) {
    const std::string state = row.state();
    if (state == "COMPLETING")
        return row.start() ? "RUNNING" : "PENDING";
    const auto& by = row.record->cancelled_by;
    const passwd* user = state == "CANCELLED" && by ? getpwnam(by->c_str()) : nullptr;
    return user ? format("CANCELLED by {}", user->pw_uid) : state;
}

std::optional<Bytes> largest_rss(const Row& step) {
    std::optional<Bytes> largest = step.record->max_task_rss;
    for (const pid_t pid : step.pids()) {
        const std::vector<std::string> status =
            words(read_file(format("/proc/{}/status", pid)).value_or(""));
        if (const auto peak = std::ranges::find(status, "VmHWM:"); status.end() - peak > 1)
            largest = std::max(largest.value_or(Bytes(0)),
                               kibibyte * to_integer<int64_t>(peak[1]).value_or(0));
    }
    return largest;
}

Columns<Accounted> accounting_columns(const Arguments& given, std::string_view usual) {
    std::vector<std::string> items;
    for (const std::string& item :
         given.has("format") ? words(join(given.list("format"), " ")) : split(usual, ',')) {
        if (uppercase(item) != "ALL")
            items.push_back(item);
        else
            std::ranges::copy(words(accounting_column_names()), std::back_inserter(items));
    }
    return choose_columns<Accounted>(accounting_table, items);
}

std::string accounting_column_names() {
    std::string text;
    for (int count = 1; const auto& column : accounting_table)
        text += format("{:<20}{}", column.name, count++ % 4 == 0 ? "\n" : "");
    return text.ends_with('\n') ? text : text + "\n";
}

Units chosen_units(const Arguments& given) {
    const std::string unit = uppercase(given.last("units").value_or(""));
    if (!unit.empty() && std::string_view("KMGTP").find(unit[0]) == std::string_view::npos)
        fail_invalid("Invalid unit type '{}'. Possible options are 'KMGTP'", unit);
    return {unit.empty() ? std::nullopt : std::optional(unit[0]), given.has("noconvert")};
}

} // namespace corral::cli::slurm
