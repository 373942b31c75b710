// corral status.
#include "base/fields.h"
#include "base/text.h"
#include "cli/colour.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/history/slurm_jobs.h"
#include "cli/jobs/job_table.h"
#include "cli/sweep/typed_sweep.h"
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

std::string describe_queueing(const View& view) {
    const Record& record = view.record;
    std::string text;
    const auto add = [&](const char* label, const std::string& value) {
        text += value.empty() ? "" : labelled(label, ellipsize(value, 400));
    };
    if (const auto start = view.waiting.estimated_start)
        add(view.waiting.waits_for == Wait::BeginTime ? "Not before" : "Expected",
            format_time(*start, "%F %T %Z"));
    if (record.array_job && record.array_job != record.id)
        add("Own id", record.id.text());
    add("Progress", describe_tally(view));
    add("After", view.waiting.dependency.value_or(""));
    add("Asked for", view.waiting.cpus > 0 ? describe_size(size_of(view)) : "");
    if (const auto& asked = record.asked; asked && asked->gpu_memory && view.waiting.cpus > 0)
        add("GPU share", asked->gpu_memory->text());
    if (record.array) {
        add("Elements", record.array->indices);
        add("Waiting", record.array->waiting);
        add("Failed", record.array->failed);
        add("Never ran", record.array->unstarted);
    }
    add("Restarts", record.restarts > 0 ? std::to_string(record.restarts) : "");
    add("Comment", record.comment.value_or(""));
    return text;
}

std::string describe_gpus_now(const LiveFields& live) {
    std::vector<std::string> parts;
    if (live.gpu_percent)
        parts.push_back(format("{:.0f}% busy", *live.gpu_percent));
    if (live.gpu_memory)
        parts.push_back(format("{} in use", *live.gpu_memory));
    if (live.gpus_idle)
        parts.push_back("idle for " + show_roughly(live.gpus_idle));
    return parts.empty() ? "" : labelled("GPUs now", join(parts, "; "));
}

std::string table_of_tasks(const Record& step) {
    Table table({">RANK", "~CPUS", ">CPU TIME", ">MEMORY PEAK", "EXIT"});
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

std::string table_of_commands(const SweepFields& sweep) {
    Table table({"RUNNING", ">TIME", "~COMMAND"});
    for (const SweepFields::Command& command : sweep.running)
        table.add({command.id.text(), show_roughly(wall_now() - command.start), command.line});
    return table.take();
}

std::string describe(const View& view) {
    const Record& record = view.record;
    std::string text = paragraph("", format("{} ({})", record.title(), record.name), 2);
    std::string state = labelled("State", state_and_reason(view));
    text += state.replace(state.find(view.state), view.state.size(), coloured(view.state));
    text += labelled("User", owner_of(view));
    if (!record.command.empty() || !record.slurm_job_id) { // Slurm's database has neither.
        text += labelled("Command", ellipsize(printable(command_line_of(record)), 400));
        text += labelled("Folder", record.cwd);
    }
    if (!record.output_files.empty())
        text += labelled("Output", ellipsize(printable(join(record.output_files, ", ")), 400));
    text += labelled(record.start ? "Started" : "Submitted",
                     format_time(record.start.value_or(record.submitted), "%F %T %Z"));
    text += describe_queueing(view);
    if (record.slurm_account)
        text += labelled("Account", *record.slurm_account);
    if (view.alive && !record.cpus.empty() && !record.slurm_job_id && !record.id.is_command())
        text += labelled("Unit", record.id.unit());
    if (!record.cpus.empty())
        text += labelled("CPUs",
                         record.cpus.text() +
                             (record.cpu_confinement == "affinity" ? " (by affinity only)" : ""));
    text += describe_use(record) + describe_gpus_now(view.live);
    if (const auto& pids = view.live.pids; pids && !pids->empty()) {
        std::vector<std::string> numbers;
        for (const pid_t pid : *pids)
            numbers.push_back(std::to_string(pid));
        text += labelled("PIDs", join(numbers, " "));
    }
    if (!view.sweep.running.empty())
        return text + "\n" + table_of_commands(view.sweep);
    return record.tasks.empty() || TypedSweep::of(record) ? text
                                                          : text + "\n" + table_of_tasks(record);
}

std::vector<View> with_running_steps(Invocation& invocation, const Id& id) {
    NodeClient node(invocation);
    std::vector<View> views{node.status(id)};
    // Of an array, its elements instead.
    const Record whole = views[0].record;
    if (views[0].alive && !whole.id.is_step() && whole.array_job != whole.id)
        for (View& view : node.list({.job = whole.id}))
            if (view.record.id != whole.id && view.record.id.is_step() != whole.array.has_value())
                views.push_back(std::move(view));
    return views;
}

} // namespace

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
    JobTable parts;
    std::for_each(views.begin() + 1, views.end(), [&](const View& view) { parts.add(view); });
    if (json)
        print_views(views);
    else if (views.size() == 2)
        print(describe(views[0]) + "\n" + describe(views[1]));
    else
        print(describe(views[0]) + (views.size() > 1 ? "\n" + parts.take() : ""));
    return slurm.exit_status();
}

} // namespace corral::cli
