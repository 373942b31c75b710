// corral report.
#include "base/fields.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/history/advice.h"
#include "cli/history/analysis.h"
#include "cli/history/slurm_jobs.h"
#include "cli/history/slurm_report.h"
#include "cli/jobs/output_files.h"
#include "cli/sweep/typed_sweep.h"
#include "cli/table.h"
#include "job/memory_need.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

namespace corral::cli {
namespace {

constexpr size_t most_failures_shown = 10;

/// Steps, or a sweep's commands.
struct PartCount {
    void add(const View& part) {
        const Record& record = part.record;
        ++count;
        if (part.alive || record.state == State::Completed || ++failed > most_failures_shown)
            return;
        const std::string what =
            record.id.is_command() ? ellipsize(printable(record.command.back()), 60) : record.name;
        failures +=
            labelled("", format("{} ({}) {}", record.label(), what, state_and_reason(part)));
    }

    std::string describe(const char* label) const {
        return labelled(label, failed == 0
                                   ? std::to_string(count)
                                   : format("{}, of which {} did not complete", count, failed)) +
               failures +
               (failed > most_failures_shown
                    ? labelled("", format("and {} more", failed - most_failures_shown))
                    : "");
    }

    size_t count = 0;
    size_t failed = 0;
    std::string failures;
};

/// What a job's report needs of its parts, however many there are.
struct Inside {
    void add(const View& part) {
        const Record& record = part.record;
        if (!record.id.is_step() && !record.array_job)
            return;
        (!record.id.is_step() ? elements : record.id.is_command() ? commands : steps).add(part);
        if (!part.alive && record.state != State::Completed && !record.output_files.empty() &&
            (!culprit || (record.id.is_command() && !culprit->id.is_command())))
            culprit = record;
        if (record.id.is_step() && !record.id.is_command() &&
            (!busiest || record.usage.cpu() > busiest->usage.cpu()))
            busiest = record;
    }

    PartCount elements;
    PartCount steps;
    PartCount commands;
    std::optional<Record> busiest;
    std::optional<Record> culprit; ///< The first that failed, and has its output in a file.
};

std::string plot(const char* label, const Samples::Series& series,
                 const std::function<std::string(int64_t)>& unit) {
    const auto highest = std::max_element(series.begin(), series.end());
    return highest == series.end() || !*highest
               ? ""
               : labelled(label, format("{}  up to {}", sparkline(series), unit(**highest)));
}

std::string plots_of(const Record& step) {
    if (!step.samples || step.samples->millicpus.size() < 2)
        return {};
    Samples samples = *step.samples;
    // Too little to be given a figure is also too little for a bar.
    for (auto& point : samples.millicpus)
        point = point && point < 50 ? 0 : point;
    return format("\nOver time, in {} ({} a bar):\n", step.title(),
                  format_duration(samples.interval)) +
           plot("CPU", samples.millicpus,
                [](int64_t milli) {
                    return format("{:.1f} CPUs", static_cast<double>(milli) / 1000);
                }) +
           plot("Memory", samples.memory_bytes, [](int64_t bytes) { return Bytes(bytes).text(); }) +
           plot("GPU", samples.gpu_percent,
                [](int64_t percent) { return format("{}%", percent); }) +
           plot("GPU mem", samples.gpu_memory_bytes,
                [](int64_t bytes) { return Bytes(bytes).text(); }) +
           plot("Power", samples.milliwatts, [](int64_t milli) {
               return format("{:.0f} W", static_cast<double>(milli) / 1000);
           });
}

std::optional<double> memory_efficiency(const Record& record) {
    const std::optional<Bytes> peak = record.memory_needed();
    if (!peak || !record.memory_limit)
        return std::nullopt;
    return static_cast<double>(peak->count()) / static_cast<double>(record.memory_limit->count());
}

std::string describe_efficiency(const Record& record) {
    std::vector<std::string> parts;
    if (const auto cpu = cpu_efficiency(record))
        parts.push_back(format("{:.0f}% of its CPU time", *cpu * 100));
    if (const auto memory = memory_efficiency(record))
        parts.push_back(format("{:.0f}% of its memory", *memory * 100));
    return join(parts, ", ");
}

/// From the job, or from each element of the array.
Advice advise_for_slurm(const std::vector<View>& merged) {
    Advice advice;
    if (merged.back().record.slurm.het_job_id && is_slurm_total(merged.front()))
        return advice; // Each component has flags of its own.
    for (const View& view : merged)
        if (!view.alive && !view.record.id.is_step() && !is_slurm_total(view))
            advice.learn_from(view.record, view.is_partial());
    return advice;
}

/// From this run, and from the last few of the same work.
Advice advise(NodeClient& node, const View& view) {
    constexpr size_t most_earlier_runs = 10;
    /// The history has no index by name, so only this many jobs before it are searched.
    constexpr int64_t horizon = 20'000;
    const Record& record = view.record;
    Advice advice;
    // It is in corral run's flags, which mean something else to a sweep.
    if (view.alive || record.slurm_job_id || record.array || TypedSweep::of(record))
        return advice;
    advice.learn_from(record);
    if (record.id.step_number() > 0 || record.id.is_command() ||
        (record.id.is_step() && record.job_kind != JobKind::Step))
        return advice;
    HistoryQuery query;
    query.names = {record.name};
    query.users = {std::to_string(record.uid)};
    query.states = {State::Completed};
    query.jobs_only = true;
    query.until = record.submitted;
    if (record.id.job_number() > horizon)
        query.cursor = format("i{}", record.id.job_number() - horizon);
    std::deque<Record> earlier;
    node.read_history(changed_from_default(query), true, [&](const Value& json) {
        if (auto run = from_value<Record>(json);
            run.id != record.id.job() && is_same_work(record, run))
            earlier.push_back(std::move(run));
        if (earlier.size() > most_earlier_runs)
            earlier.pop_front();
    });
    for (const Record& run : earlier)
        advice.learn_from(run);
    return advice;
}

/// It gives up root, so it comes last.
std::string describe_last_lines(const Record& failed) {
    constexpr size_t lines_shown = 8;
    constexpr size_t most_files = 16;
    // With a file of its own, stderr's comes last.
    std::vector<std::string> files(failed.output_files.rbegin(), failed.output_files.rend());
    files.resize(std::min(files.size(), most_files));
    if (files.empty() || (geteuid() == 0 && !getpwuid(failed.uid)))
        return {};
    give_up_root_for(failed.uid);
    for (const std::string& path : files) {
        std::string text;
        for (const std::string& line : last_lines_of(path, lines_shown))
            text += paragraph("  ", ellipsize(printable(line), 400), 4);
        if (!text.empty())
            return "\n" + paragraph("", format("The end of {}:", path), 2) + text;
    }
    return {};
}

std::string line_unless_empty(const char* label, const std::string& text) {
    return text.empty() ? "" : labelled(label, text);
}

/// All that a report is made from.
struct Subject {
    View view;
    Inside inside = {};
    Advice advice = {};
    bool is_slurms = false;
    /// Of a job that has been requeued.
    std::vector<View> runs = {};

    const Record& detail() const { return inside.busiest ? *inside.busiest : view.record; }
};

Subject own_subject(NodeClient& node, const Id& id) {
    Subject subject{node.status(id)};
    Search search;
    search.query.ids = {subject.view.record.id};
    const Record& latest = subject.view.record;
    // Of a job that was requeued, only the last run's parts tell how it went.
    search.run(node, [&](const View& each) {
        const Record& record = each.record;
        const bool was_requeued = !each.alive && record.state == State::Requeued;
        if (record.id == latest.id && !latest.id.is_step() && latest.restarts > 0 && !latest.array)
            subject.runs.push_back(each);
        if (latest.array ? !was_requeued : record.restarts == latest.restarts)
            subject.inside.add(each);
    });
    std::ranges::stable_sort(subject.runs, {}, [](const View& run) { return run.record.restarts; });
    if (auto& busiest = subject.inside.busiest; busiest && busiest->start && !busiest->end)
        busiest->samples = node.status(busiest->id).record.samples;
    subject.view.record.samples = subject.detail().samples;
    subject.advice = advise(node, subject.view);
    return subject;
}

Subject slurms_subject(std::vector<View> merged, bool of_one_run) {
    std::vector<View> runs;
    if (!is_slurm_total(merged.front()) && !of_one_run)
        std::ranges::copy_if(merged, std::back_inserter(runs),
                             [](const View& view) { return !view.record.id.is_step(); });
    if (!runs.empty() && runs.back().record.restarts == 0)
        runs.clear();
    keep_latest_runs(merged);
    Subject subject{merged.front(), {}, advise_for_slurm(merged), true, std::move(runs)};
    for (const View& each : merged)
        subject.inside.add(each);
    return subject;
}

Value report_as_json(const Subject& subject) {
    Value json = subject.view.json;
    json.set("cpu_efficiency", to_value(cpu_efficiency(subject.view.record)))
        .set("memory_efficiency", to_value(memory_efficiency(subject.view.record)))
        .set("suggested_flags", subject.advice.flags());
    if (subject.runs.empty())
        return json;
    Value runs;
    for (const View& run : subject.runs)
        runs.push(run.json);
    return json.set("runs", std::move(runs)).set("all_runs", total_of_runs(subject.runs).json);
}

std::string describe_subject(const Subject& subject) {
    const View& view = subject.view;
    const Record& record = view.record;
    const Inside& inside = subject.inside;
    std::string text =
        paragraph("", format("{} ({}) {}", record.title(), record.name, state_and_reason(view)),
                  2) +
        "\n";
    text += line_unless_empty("Command", ellipsize(printable(command_line_of(record)), 200));
    text += line_unless_empty("Output", ellipsize(printable(join(record.output_files, ", ")), 400));
    text += subject.is_slurms ? describe_slurms(view) : "";
    text += describe_use(record);
    text += line_unless_empty("Used", describe_efficiency(record));
    text += line_unless_empty("Stalls", describe_stalls(record));
    text += line_unless_empty("Balance", describe_imbalance(subject.detail()));
    text += line_unless_empty("Progress", view.alive ? describe_tally(view) : "");
    if (record.array && (!view.alive || inside.elements.failed > 0))
        text += inside.elements.describe("Elements");
    if (!record.array && inside.steps.count > 1)
        text += inside.steps.describe("Steps");
    if (inside.commands.count > 0 && !record.id.is_command())
        text += inside.commands.describe("Commands");
    if (!subject.runs.empty())
        text += describe_runs(subject.runs, total_of_runs(subject.runs));
    return text + plots_of(subject.is_slurms ? record : subject.detail());
}

std::string describe_next_time(const Subject& subject, bool failed) {
    const Record& record = subject.view.record;
    const Advice& advice = subject.advice;
    std::string text;
    if (failed && TypedSweep::of(record))
        text += "\n" + labelled("Resume", format("corral map --resume {}", record.id));
    if (advice.teachers() == 0)
        return text;
    const bool hit_limit = record.state == State::Timeout || record.state == State::OutOfMemory;
    const bool from_others =
        !subject.is_slurms && (advice.teachers() > 1 || (failed && !hit_limit));
    return text + "\n" +
           labelled("Next time",
                    advice.flags() +
                        (from_others
                             ? format("  (from {} of that name)",
                                      count_of(static_cast<size_t>(advice.teachers()), "run"))
                             : ""));
}

} // namespace

int report_command(Invocation& invocation) {
    Flags flags("corral report [OPTIONS] ID", "Says why a job or step ended, how well it used what "
                                              "it had, and what to ask for next time.");
    bool json = false;
    bool append = false;
    flags.flag("--json", "Print its record, with the findings added", json);
    flags.flag("--append", "Add the report to the end of the job's log", append);
    SlurmJobs slurm(invocation, flags);
    invocation.add_global_flags(flags);
    flags.examples("corral report 42\ncorral report slurm:123456\n"
                   "corral report -w 'node[01-16]' 123456");
    const std::string word = single_word(flags.parse(invocation.arguments), "report");
    if (append)
        invocation.require_local("report --append");
    if (append && json)
        fail_invalid("--append does not go with --json");

    NodeClient node(invocation);
    auto merged = slurm.find(word, SlurmJobs::Runs::All);
    const Subject subject =
        merged ? slurms_subject(std::move(*merged), SlurmId::parse(word).run.has_value())
               : own_subject(node, Id::parse(word));
    if (json) {
        print_json(report_as_json(subject));
        return slurm.exit_status();
    }
    const Record& record = subject.view.record;
    const bool failed = !subject.view.alive && record.state != State::Completed;
    std::string text = describe_subject(subject);
    if (failed && invocation.host.empty() && !subject.is_slurms && !append)
        text += describe_last_lines(subject.inside.culprit.value_or(record));
    text += describe_next_time(subject, failed);
    if (!append) {
        print(text);
    } else if (record.output_files.empty()) {
        fail(ErrorKind::NotFound, "this node knows of no log of {}", record.title());
    } else {
        give_up_root_for(record.uid);
        append_to_log(record.output_files.back(), "\n" + text);
    }
    return slurm.exit_status();
}

} // namespace corral::cli
