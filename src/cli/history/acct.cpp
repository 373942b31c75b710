// corral acct.
#include "base/directory.h"
#include "base/enum_names.h"
#include "base/host.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/history/cluster.h"
#include "cli/history/columns.h"
#include "cli/history/slurm_jobs.h"
#include "cli/history/totals.h"
#include "cli/slurm_syntax.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>

namespace corral::cli {
namespace {

struct Options {
    Search search;
    Columns<View> columns; ///< Empty for the usual ones.
    RowStyle style = RowStyle::Table;
    bool no_headings = false;
    bool list_columns = false;
    bool cluster = false;
    std::vector<Grouping> groupings;
    std::optional<Resource> unused;
    std::string cursor_file;
    /// What Slurm's ids stand for. If they are the only ids, nothing else is searched for.
    std::vector<View> slurm_views;
    int exit_status = 0;

    /// Gives the cursor after the last record.
    std::string each_record(NodeClient& node, const std::function<void(const View&)>& each) const {
        if (cluster) {
            search_cluster(search.query, [&](const SlurmsRow& run) { each(view_of_row(run)); });
            return {};
        }
        for (const View& view : slurm_views)
            if (!search.query.jobs_only || !view.record.id.is_step())
                each(view);
        return slurm_views.empty() || !search.query.ids.empty() ? search.run(node, each) : "";
    }
};

Flags::Setter append_to(std::vector<std::string>& list) {
    return [&list](const std::string& text) {
        for (std::string& item : split(text, ','))
            list.push_back(std::move(item));
    };
}

Options parse_options(Invocation& invocation) {
    Options options;
    HistoryQuery& query = options.search.query;
    std::vector<std::string> ids;
    const auto style = [&options](RowStyle chosen) {
        return [&options, chosen](const std::string&) { options.style = chosen; };
    };
    Flags flags("corral acct [OPTIONS] [ID...]",
                "Shows the history of jobs and steps; without ids or -S, since midnight.");
    flags.option("-S,--since,--starttime", "WHEN", "From: 2026-03-01, 2026-03-01T14:00, now-7days",
                 [&](const std::string& text) { query.since = parse_moment(text, wall_now()); });
    flags.option("-E,--until,--endtime", "WHEN", "Until",
                 [&](const std::string& text) { query.until = parse_moment(text, wall_now()); });
    flags.option("-u,--user", "USERS", "Only these users' jobs", append_to(query.users));
    flags.flag("-a,--allusers", "Everyone's jobs, asking for a password if need be",
               query.all_users);
    flags.option("-s,--state", "STATES", "Only these states, like failed,timeout",
                 [&](const std::string& text) { options.search.set_states(text); });
    flags.option("-j,--jobs", "IDS", "Only these jobs or steps", append_to(ids));
    flags.option("--name", "NAMES", "Only these names", [&](const std::string& text) {
        append_to(query.names)(text);
        if (text.find(',') != std::string::npos) // It may be one name.
            query.names.push_back(text);
    });
    flags.flag("-X,--allocations", "Jobs without their steps", query.jobs_only);
    flags.option("-o,--format", "COLUMNS", "Like JobID,Elapsed,memory_peak_bytes",
                 [&](const std::string& text) {
                     std::ranges::move(parse_columns(text), std::back_inserter(options.columns));
                 });
    flags.flag("-e,--helpformat", "List the columns", options.list_columns);
    flags.flag("-n,--noheader", "No headings", options.no_headings);
    flags.flag("-P,--parsable2", "With | between the columns", style(RowStyle::Parsable));
    flags.flag("--csv", "As CSV", style(RowStyle::Csv));
    flags.flag("--json", "As an array of whole records", style(RowStyle::Json));
    flags.flag("--cluster", "All nodes' jobs, from Slurm's database", options.cluster);
    flags.option("--group-by", "KEYS",
                 "Totals by user, account, partition, name, state, day, month or job",
                 [&](const std::string& text) {
                     options.groupings.clear();
                     for (const std::string& key : split(text, ','))
                         if (const auto grouping = parse_enum<Grouping>(trim(key));
                             std::ranges::count(options.groupings, grouping) == 0)
                             options.groupings.push_back(grouping);
                 });
    flags.option("--unused", "WHAT", "Rank by the cpus, memory or gpus that were held and not used",
                 [&](const std::string& text) { options.unused = parse_enum<Resource>(text); });
    flags.option("--cursor-file", "FILE",
                 "Only records that are new since the last run with this file",
                 options.cursor_file);
    SlurmJobs slurm(invocation, flags);
    invocation.add_global_flags(flags);
    flags.examples("corral acct -S now-7days -s failed,timeout -X\n"
                   "corral acct -a -S 2026-03-01 -E 2026-04-01 --group-by user --csv\n"
                   "corral acct -a -S now-30days --group-by user --unused gpus\n"
                   "corral acct --cluster -a -S 2026-01-01 --group-by account,month\n"
                   "corral acct --json --cursor-file ~/.corral-export");
    for (const std::string& word : flags.parse(invocation.arguments))
        append_to(ids)(word);
    if (options.cluster && (!ids.empty() || slurm.has_hosts() || !options.cursor_file.empty()))
        fail_invalid("--cluster takes a span of time, and no ids, --nodelist or --cursor-file");
    if (options.cluster)
        invocation.require_local("acct --cluster");
    if (slurm.has_hosts() && ids.empty())
        fail_invalid("with --nodelist, name a job of Slurm's");
    for (const std::string& id : ids) {
        if (const auto views = slurm.find(id, SlurmJobs::Runs::All))
            options.slurm_views.insert(options.slurm_views.end(), views->begin(), views->end());
        else
            query.ids.push_back(Id::parse(id));
    }
    options.exit_status = slurm.exit_status();
    return options;
}

void complete_search(Options& options) {
    HistoryQuery& query = options.search.query;
    if (query.since && query.until && query.until < query.since)
        fail_invalid("--endtime is before --starttime");
    if (!query.since && !query.until && query.ids.empty() && options.cursor_file.empty())
        query.since = midnight(wall_now());
    // Naming someone else without the right to must be an error, not an empty list.
    const passwd* self = query.users.empty() ? nullptr : getpwuid(getuid());
    for (const std::string& user : query.users)
        query.all_users = query.all_users ||
                          (user != std::to_string(getuid()) && (!self || user != self->pw_name));
    if (options.cluster && !query.since)
        fail_invalid("with --cluster, --endtime needs a --starttime");
    if (options.cluster && !options.search.ended)
        fail_invalid("--cluster shows jobs that have ended (use squeue for the others)");
    if (options.unused && options.groupings.empty())
        options.groupings = {options.cluster ? Grouping::User : Grouping::Job};
    const bool is_grouped = !options.groupings.empty();
    query.jobs_only = query.jobs_only || is_grouped;
    // Anyone may see how much each user has had.
    query.usage_only =
        query.all_users && getuid() != 0 && query.names.empty() && query.states.empty() &&
        query.ids.empty() && is_grouped && std::ranges::all_of(options.groupings, [](Grouping by) {
            return by == Grouping::User || by == Grouping::Day || by == Grouping::Month;
        });
    options.search.alive = options.search.alive && !is_grouped && options.cursor_file.empty();
    if (!options.cursor_file.empty()) {
        if (!options.slurm_views.empty())
            fail_invalid("--cursor-file does not go with Slurm's ids");
        query.by_arrival = true;
        const auto stored = read_file(options.cursor_file);
        if (!stored && access(options.cursor_file.c_str(), F_OK) == 0)
            fail(ErrorKind::Failed, "cannot read {}", options.cursor_file);
        query.cursor = trim(stored.value_or(""));
    }
}

/// On a narrow terminal, only columns that nobody has asked for are left out.
Columns<View> usual_history_columns() {
    Columns<View> columns =
        parse_columns("JobID,JobName,User,AllocCPUS,State,ExitCode,Elapsed,TotalCPU,MaxRSS");
    for (Heading& column : columns)
        if (column.marks == ">" && column.name != "Elapsed" && column.name != "ExitCode")
            column.marks = "?>";
    return columns;
}

std::string print_rows(NodeClient& node, const Options& options) {
    const Columns<View> columns =
        options.columns.empty() ? usual_history_columns() : options.columns;
    RowWriter writer(options.style, columns.marked_titles(), !options.no_headings);
    std::string cursor = options.each_record(node, [&](const View& view) {
        writer.add(view.json, [&] {
            std::vector<std::string> cells = columns.cells_of(view);
            for (size_t i = 0; i < cells.size(); ++i)
                if (columns[i].width > 0 && options.style == RowStyle::Table)
                    cells[i] = cut_to(printable(cells[i]), static_cast<size_t>(columns[i].width));
            return cells;
        });
    });
    writer.finish();
    return cursor;
}

std::string print_totals(NodeClient& node, const Options& options) {
    constexpr size_t most_groups_of_cluster = 200'000;
    const HistoryQuery& query = options.search.query;
    Totals totals(options.groupings, query.since, query.until);
    std::string cursor;
    bool has_slurms = false;
    if (options.cluster)
        search_cluster(query, [&](const SlurmsRow& run) {
            totals.add(run.record, coverage_of(run));
            if (totals.size() > most_groups_of_cluster)
                fail(ErrorKind::LimitExceeded,
                     "there are more than {} groups (ask for a shorter span, or for fewer keys)",
                     most_groups_of_cluster);
        });
    else
        cursor = options.each_record(node, [&](const View& view) {
            has_slurms = has_slurms || view.record.slurm_job_id;
            if (!view.record.array && !is_slurm_total(view))
                totals.add(view.record,
                           view.is_partial() ? Totals::Coverage::Partial : Totals::Coverage::Whole);
        });
    if (options.unused)
        totals.print_unused(*options.unused, options.style, !options.no_headings);
    else
        totals.print(options.style, !options.no_headings, options.cluster);
    if (!options.cluster && options.slurm_views.empty() &&
        (has_slurms || belongs_to_slurm() || submits_to_slurm()))
        complain("these are the totals of this node alone (for all nodes, add --cluster)");
    return cursor;
}

} // namespace

int acct_command(Invocation& invocation) {
    Options options = parse_options(invocation);
    if (options.list_columns) {
        print(join(column_names(), "\n") + "\n");
        return 0;
    }
    complete_search(options);
    NodeClient node(invocation);
    // An id that does not exist, or is someone else's, gets its own error this way.
    for (const Id& id : options.search.query.ids)
        node.status(id);
    const std::string cursor =
        options.groupings.empty() ? print_rows(node, options) : print_totals(node, options);
    // Only now that all has been written, so that a failed export is repeated and nothing is lost.
    if (!options.cursor_file.empty())
        replace_file(options.cursor_file, cursor + "\n", 0644);
    return options.exit_status;
}

} // namespace corral::cli
