// sacct.
#include "cli/history/search.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_documents.h"
#include "cli/slurm/sacct_filters.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <unistd.h>

#include <map>

namespace corral::cli::slurm {
namespace {

const char* usual_account_format(const Arguments& given) {
    if (given.has("long"))
        return "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,"
               "MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,"
               "MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,"
               "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,"
               "MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,"
               "MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,ReqTRES,AllocTRES,TRESUsageInAve,"
               "TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,"
               "TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"
               "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot";
    return given.has("brief") ? "JobID,State,ExitCode"
                              : "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
}

/// Without -S it starts at midnight; but with -j at the beginning, and with -s alone now.
void set_window(const Arguments& given, HistoryQuery& query) {
    const Usec now = wall_now();
    const auto moment = [&](const char* name) -> std::optional<Usec> {
        try {
            return given.has(name) ? std::optional(parse_moment(*given.last(name), now))
                                   : std::nullopt;
        } catch (const Error& error) {
            fail_invalid("Invalid time specification: {}", error.what());
        }
    };
    query.since = moment("starttime");
    query.until = moment("endtime");
    if (!query.since && !given.has("jobs"))
        query.since = given.has("state") && !query.until ? now : midnight(now);
    if (query.until && query.since > query.until)
        fail_invalid("Start time ({}) requested is after end time ({})", format_time(*query.since),
                     format_time(*query.until));
}

/// For --truncate: only what lies within the window.
void keep_within(Record& record, const HistoryQuery& window) {
    if (!record.start)
        return;
    const Usec end = record.end.value_or(wall_now());
    const Usec first = std::max(*record.start, window.since.value_or(0us));
    const Usec last = std::max(std::min(end, window.until.value_or(end)), first);
    if (first != record.start || last != end)
        record.elapsed =
            std::min<Usec>((last / 1s - first / 1s) * 1s, record.elapsed.value_or(Usec::max()));
    record.start = first;
    record.end = record.end || last != end ? std::optional(last) : std::nullopt;
}

std::string script_of(const Row& job, NodeClient& node) {
    try {
        return job.is_batch() && !job.is_hidden()
                   ? node.call("GetScript", job.record->id).read().string()
                   : "NONE\n";
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::NotFound)
            throw;
        return "NONE\n";
    }
}

/// Takes records job by job, and keeps only their lines, so a long history needs little memory.
class Statement {
public:
    Statement(const Arguments& given, const SlurmSelection& selection, NodeClient& node)
        : given_(given), selection_(selection), node_(node),
          columns_(accounting_columns(given, usual_account_format(given))), sheet_(columns_, given),
          units_(chosen_units(given)) {
        if (asks_for_document(given))
            document_.emplace(given, "jobs", out_);
    }

    bool needs_steps() const {
        return !given_.has("allocations") ||
               std::ranges::count(columns_, "DerivedExitCode", &Heading::name) > 0;
    }

    void add(View&& view) {
        if (const Id job = view.record.id.job(); std::exchange(present_, job) != job)
            finish_job();
        // Also by a run that has no row, as that of an array whose elements have all started.
        last_run_ = std::max(last_run_, view.record.restarts);
        if (auto row = row_of(std::move(view)))
            if (auto part = selection_.named_part(std::move(*row)))
                job_.emplace_back(std::move(*part), units_);
    }

    void finish_job() {
        const int last_run = std::exchange(last_run_, 0);
        for (const Accounted& row : job_)
            if (!row.is_step() && (row.record->restarts == last_run || given_.has("duplicates")) &&
                selection_.admits(row))
                add_run(row);
        job_.clear();
    }

    void print_all() {
        out_.add(document_ || given_.has("batch-script") ? "" : sheet_.top());
        for (const auto& [order, lines] : lines_)
            document_ ? document_->add_text(lines) : out_.add(lines);
        if (document_)
            document_->finish();
        out_.finish();
    }

private:
    void add_run(Accounted job) {
        std::string steps;
        Value::Array documents;
        for (Accounted& step : job_) {
            if (!step.is_step() || step.record->restarts != job.record->restarts)
                continue;
            if (slurm_step_number(*step.record))
                job.derived = Outcome::worst(job.derived, step.record->outcome);
            step.ended_with_job = !slurm_step_number(*step.record) ||
                                  job.record->cancelled_by == step.record->cancelled_by;
            if (!given_.has("allocations") && document_)
                documents.push_back(accounted_step_document(step));
            else if (!given_.has("allocations"))
                steps += sheet_.line(columns_.cells_of(step));
        }
        std::string& lines = lines_[job.order()] = {};
        if (document_)
            return void(lines =
                            document_->text_of(accounted_job_document(job, std::move(documents))));
        if (given_.has("batch-script"))
            return void(lines = format("Batch Script for {}\n{:-<80}\n{}\n", job.id(), "",
                                       script_of(job, node_)));
        if (!selection_.names_whole_job(job))
            return void(lines = steps);
        const bool unfolds = job.tasks && given_.has("array");
        for (const int index : unfolds ? members_of(*job.tasks) : std::vector{0}) {
            if (unfolds)
                job.narrow_to(index);
            lines += sheet_.line(columns_.cells_of(job));
        }
        lines += steps;
    }

    const Arguments& given_;
    const SlurmSelection& selection_;
    NodeClient& node_;
    Printer out_;
    std::optional<Document> document_;
    Columns<Accounted> columns_;
    Sheet sheet_;
    Units units_;
    Id present_;
    int last_run_ = 0;
    std::vector<Accounted> job_;
    std::map<Row::Order, std::string> lines_;
};

int run_sacct(Invocation& invocation, const Arguments& given) {
    if (given.has("helpformat")) {
        print(accounting_column_names());
        return 0;
    }
    if (!given.rest.empty())
        fail_invalid("Unknown arguments: {}", join(given.rest, " "));
    SlurmSelection selection(given);
    if (!selection.unknown_users.empty())
        fail_invalid("Invalid user id: {}", selection.unknown_users[0]);
    selection.set_specs(parse_specs(values_of(given, "jobs"), "Bad job/step specified:"));
    if (!selection.users && !given.has("allusers") && !given.has("jobs") && getuid() != 0)
        selection.users = std::set{getuid()};
    if (given.has("batch-script") && !given.has("jobs"))
        fail_invalid("When requesting the batch script you must also request specific jobs with "
                     "the '-j' option.");
    add_sacct_filters(given, selection);
    NodeClient node(invocation);
    Statement statement(given, selection, node);

    Search search;
    search.brief = search.query.others_usage = true;
    set_window(given, search.query);
    search.query.jobs_only = !statement.needs_steps();
    for (const uid_t user : selection.users.value_or(std::set<uid_t>()))
        search.query.users.push_back(std::to_string(user));
    std::set<Id> wanted;
    for (const auto& [job, spec] : selection.specs())
        wanted.insert(job);
    const auto add = [&, truncates = given.has("truncate")](View&& view) {
        if (truncates)
            keep_within(view.record, search.query);
        statement.add(std::move(view));
    };
    if (wanted.empty())
        search.run(node, add);
    else
        search.run_for(wanted, node, add);
    statement.finish_job();
    statement.print_all();
    return 0;
}

} // namespace

Command sacct() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sacct [OPTIONS]", "Shows jobs and steps that have ended, run or wait.", {
        {"account accounts", 'A', Value, Works, "Only jobs of those accounts"},
        {"allclusters", 'L', Nothing, Ignored},
        {"allocations", 'X', Nothing, Works, "Leave out the steps"},
        {"allusers", 'a', Nothing, Works, "Everyone's jobs, with what is private hidden"},
        {"array", 0, Nothing, Works, "A row for each element of an array that has not started"},
        {"associations", 'x', Value, Refused, "there are no associations (use --account and --user)"},
        {"batch-script", 'B', Nothing, Works, "Print the scripts of the jobs that -j names"},
        {"brief", 'b', Nothing, Works, "Show only the id, the state and the exit code"},
        {"clusters cluster", 'M', Value, Ignored},
        {"completion", 'c', Nothing, Ignored},
        {"constraints", 'C', Value, Works, "Only jobs with those constraints"},
        {"delimiter", 0, Value, Works, "What stands between the cells, in place of |"},
        {"duplicates", 'D', Nothing, Works, "Also show the earlier runs of a requeued job"},
        {"endtime", 'E', Value, Works, "Only jobs from before then"},
        {"env-vars", 0, Nothing, Refused, "an environment holds secrets, and is kept only for a requeue"},
        {"expand-patterns", 0, Nothing, Ignored},
        {"federation", 0, Nothing, Ignored},
        {"file", 'f', Value, Refused, "there is no file of completed jobs"},
        {"flags", 'F', Value, Refused, "one scheduler starts every job"},
        {"format fields", 'o', Value, Works, "The columns, like JobID,State%20", "SACCT_FORMAT"},
        {"gid group", 'g', Value, Works, "Only jobs of those groups"},
        {"helpformat help-fields", 'e', Nothing, Works, "List the columns"},
        {"jobs", 'j', Value, Works, "Only those jobs or steps, of any time"},
        {"json", 0, MaybeValue, Works, "Print Slurm's JSON"},
        {"local", 0, Nothing, Ignored},
        {"long", 'l', Nothing, Works, "Show many columns"},
        {"name", 0, Value, Works, "Only jobs of those names"},
        {"ncpus", 'I', Value, Works, "Only jobs of so many CPUs, like 4 or 4-8"},
        {"nnodes", 'i', Value, Works, "The same for nodes"},
        {"noconvert", 0, Nothing, Works, "Leave sizes in bytes, and requests in MiB"},
        {"nodelist", 'N', Value, Works, "Only jobs that ran on those nodes"},
        {"noheader", 'n', Nothing, Works, "Leave out the headings"},
        {"parsable", 'p', Nothing, Works, "End each cell with |"},
        {"parsable2", 'P', Nothing, Works, "Put | between the cells"},
        {"partition", 'r', Value, Works, "Only jobs of those partitions"},
        {"qos", 'q', Value, Works, "Only jobs of those QOS"},
        {"reason", 'R', Value, Works, "Only jobs that wait for those reasons"},
        {"starttime", 'S', Value, Works, "Only jobs from after then (default: midnight)"},
        {"state", 's', Value, Works, "Only jobs in those states"},
        {"timelimit-max", 'K', Value, Works, "Only jobs of no longer a time limit"},
        {"timelimit-min", 'k', Value, Works, "Only jobs of that time limit; with -K, of no shorter"},
        {"truncate", 'T', Nothing, Works, "Show only the time between -S and -E"},
        {"units", 0, Value, Works, "Show sizes in K, M, G, T or P"},
        {"use-local-uid", 0, Nothing, Ignored},
        {"user uid", 'u', Value, Works, "Only those users' jobs"},
        {"verbose", 'v', Nothing, Ignored},
        {"wckey wckeys", 'W', Value, Works, "Only jobs of those wckeys"},
        {"whole-hetjob", 0, MaybeValue, Ignored},
        {"yaml", 0, MaybeValue, Works, "The same, as YAML"},
    }, run_sacct};
    // clang-format on
}

} // namespace corral::cli::slurm
