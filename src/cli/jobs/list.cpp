// corral list and corral status.
#include "base/fields.h"
#include "base/text.h"
#include "cli/colour.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/history/slurm_jobs.h"
#include "cli/table.h"
#include "job/signal_names.h"

#include <algorithm>

namespace corral::cli {
namespace {

void print_views(const std::vector<View>& views) {
    Value all = Value::Array();
    for (const View& view : views)
        all.push(view.json);
    print_json(all);
}

std::string table_of(const std::vector<View>& views) {
    Table table({"ID", "USER", "NAME", "STATE", ">TIME", ">LIMIT", ">TASKS", "CPUS", "REASON"});
    table.colour(3);
    for (const View& view : views) {
        const Record& record = view.record;
        table.add({record.label(), owner_of(view),
                   record.name.empty() ? "-" : ellipsize(printable(record.name), 24), view.state,
                   show(record.elapsed), show(record.time_limit), std::to_string(record.ntasks),
                   record.cpus.empty() ? "-" : record.cpus.text(), record.reason.value_or("")});
    }
    return table.take();
}

std::string table_of_tasks(const Record& step) {
    Table table({">RANK", "CPUS", ">CPU TIME", ">MEMORY PEAK", "EXIT"});
    for (const TaskRecord& task : step.tasks) {
        const Outcome& outcome = task.outcome;
        table.add({std::to_string(task.rank), task.cpus.text(), show(task.cpu()),
                   show(task.memory_peak ? task.memory_peak : task.max_rss),
                   outcome.signal      ? signal_name(*outcome.signal)
                   : outcome.exit_code ? std::to_string(*outcome.exit_code)
                                       : "-"});
    }
    return table.take();
}

std::string describe(const View& view) {
    const Record& record = view.record;
    std::string text = printable(format("{} ({})", record.title(), record.name)) + "\n";
    std::string state = labelled("State", state_and_reason(view));
    text += state.replace(state.find(view.state), view.state.size(), coloured(view.state));
    text += labelled("User", owner_of(view));
    text += labelled("Command", ellipsize(printable(shell_join(record.command)), 400));
    text += labelled("Folder", record.cwd);
    if (!record.output_files.empty())
        text += labelled("Output", ellipsize(printable(join(record.output_files, ", ")), 400));
    text += labelled(record.start ? "Started" : "Submitted",
                     format_time(record.start.value_or(record.submitted), "%F %T %Z"));
    if (record.slurm_account)
        text += labelled("Account", *record.slurm_account);
    if (view.alive && !record.slurm_job_id)
        text += labelled("Unit", record.id.unit());
    if (!record.cpus.empty())
        text += labelled("CPUs",
                         record.cpus.text() +
                             (record.cpu_confinement == "affinity" ? " (by affinity only)" : ""));
    text += describe_use(record);
    if (const auto pids = from_value<std::optional<std::vector<pid_t>>>(view.json["pids"]);
        pids && !pids->empty()) {
        std::vector<std::string> numbers;
        for (const pid_t pid : *pids)
            numbers.push_back(std::to_string(pid));
        text += labelled("PIDs", join(numbers, " "));
    }
    return record.tasks.empty() ? text : text + "\n" + table_of_tasks(record);
}

std::vector<View> with_running_steps(Invocation& invocation, const Id& id) {
    NodeClient node(invocation);
    std::vector<View> views{node.status(id)};
    if (views[0].alive && !id.is_step())
        for (View& view : node.list(id))
            if (view.record.id.is_step())
                views.push_back(std::move(view));
    return views;
}

} // namespace

int list_command(Invocation& invocation) {
    Flags flags(
        "corral list [OPTIONS]",
        "Lists the jobs that run or wait. Of other users' jobs it shows only what they hold.");
    bool json = false;
    bool steps = false;
    bool mine = false;
    std::string name;
    flags.flag("-s,--steps", "Show each job's steps too", steps);
    flags.flag("--me", "Only your jobs", mine);
    flags.option("-n,--name", "NAME", "Only those of that name", name);
    flags.flag("--json", "Print JSON, with the steps", json);
    invocation.add_global_flags(flags);
    flags.examples("corral list --me --steps");
    refuse_arguments(flags.parse(invocation.arguments), "list");

    std::vector<View> views = NodeClient(invocation).list(std::nullopt, mine);
    std::erase_if(views, [&](const View& view) {
        // A step that waits or is stuck has its own story to tell.
        const bool plain_step =
            view.record.id.is_step() &&
            (!view.record.reason || (view.record.id.is_leader() && view.state == "pending"));
        return (plain_step && !steps && !json) || (!name.empty() && view.record.name != name);
    });
    if (json)
        print_views(views);
    else
        print(table_of(views));
    return 0;
}

int status_command(Invocation& invocation) {
    Flags flags("corral status [OPTIONS] ID",
                "Shows a job or step: its state, its tasks and what it has used.");
    bool json = false;
    flags.flag("--json", "Print an array: it, and then a job's running steps", json);
    SlurmJobs slurm(invocation, flags);
    invocation.add_global_flags(flags);
    flags.examples("corral status 42.0");
    const std::string word = single_word(flags.parse(invocation.arguments), "status");

    auto found = slurm.find(word);
    const std::vector<View> views =
        found ? std::move(*found) : with_running_steps(invocation, Id::parse(word));
    if (json)
        print_views(views);
    else if (views.size() == 2)
        print(describe(views[0]) + "\n" + describe(views[1]));
    else
        print(describe(views[0]) +
              (views.size() > 1 ? "\n" + table_of({views.begin() + 1, views.end()}) : ""));
    return slurm.exit_status();
}

} // namespace corral::cli
