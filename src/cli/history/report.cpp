// corral report.
#include "base/fields.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/history/advice.h"
#include "cli/history/analysis.h"
#include "cli/history/slurm_jobs.h"
#include "cli/jobs/output_files.h"
#include "cli/sweep/typed_sweep.h"
#include "cli/table.h"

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
    const Samples& samples = *step.samples;
    return format("\nOver time, in {} ({} a bar):\n", step.title(),
                  format_duration(samples.interval)) +
           plot("CPU", samples.millicpus,
                [](int64_t milli) {
                    return format("{:.1f} CPUs", static_cast<double>(milli) / 1000);
                }) +
           plot("Memory", samples.memory_bytes, [](int64_t bytes) { return Bytes(bytes).text(); }) +
           plot("Power", samples.milliwatts, [](int64_t milli) {
               return format("{:.0f} W", static_cast<double>(milli) / 1000);
           });
}

std::optional<double> memory_efficiency(const Record& record) {
    if (!record.memory_anon_peak || !record.memory_limit)
        return std::nullopt;
    return static_cast<double>(record.memory_anon_peak->count()) /
           static_cast<double>(record.memory_limit->count());
}

std::string describe_efficiency(const Record& record) {
    std::vector<std::string> parts;
    if (const auto cpu = cpu_efficiency(record))
        parts.push_back(format("{:.0f}% of its CPU time", *cpu * 100));
    if (const auto memory = memory_efficiency(record))
        parts.push_back(format("{:.0f}% of its memory", *memory * 100));
    return join(parts, ", ");
}

/// From this run, and from the last few of the same work.
Advice advise(NodeClient& node, const View& view) {
    constexpr size_t most_earlier_runs = 10;
    /// The history has no index by name, so only this many jobs before it are searched.
    constexpr int64_t horizon = 20'000;
    const Record& record = view.record;
    Advice advice;
    // It is in corral run's flags, which mean something else to a sweep and to Slurm.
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

} // namespace

int report_command(Invocation& invocation) {
    Flags flags("corral report [OPTIONS] ID", "Says why a job or step ended, how well it used what "
                                              "it had, and what to ask for next time.");
    bool json = false;
    flags.flag("--json", "Print its record, with the findings added", json);
    SlurmJobs slurm(invocation, flags);
    invocation.add_global_flags(flags);
    flags.examples("corral report 42\ncorral report -w 'node[01-16]' 123456");
    const std::string word = single_word(flags.parse(invocation.arguments), "report");

    NodeClient node(invocation);
    const auto merged = slurm.find(word);
    View view = merged ? merged->front() : node.status(Id::parse(word));
    Inside inside;
    const auto add_part = [&](const View& each) { inside.add(each); };
    if (merged) {
        std::for_each(merged->begin(), merged->end(), add_part);
    } else {
        Search search;
        search.query.ids = {view.record.id};
        search.run(node, add_part);
    }
    const Record detail = inside.busiest.value_or(view.record);
    Record& record = view.record;
    record.samples = detail.samples;
    const Advice advice = advise(node, view);

    if (json) {
        view.json.set("cpu_efficiency", to_value(cpu_efficiency(record)))
            .set("memory_efficiency", to_value(memory_efficiency(record)));
        print_json(view.json.set("suggested_flags", advice.flags()));
        return slurm.exit_status();
    }
    std::string text =
        paragraph("", format("{} ({}) {}", record.title(), record.name, state_and_reason(view)),
                  2) +
        "\n";
    text += line_unless_empty("Command", ellipsize(printable(command_line_of(record)), 200));
    text += line_unless_empty("Output", ellipsize(printable(join(record.output_files, ", ")), 400));
    if (merged) {
        text += labelled("Nodes", record.node);
        if (is_slurm_total(view))
            text += labelled("Jobs", format("{}; the time is their mean",
                                            view.json["members_counted"].integer()));
        text += line_unless_empty("Partial", describe_part(view));
    }
    text += describe_use(record);
    text += line_unless_empty("Used", describe_efficiency(record));
    text += line_unless_empty("Stalls", describe_stalls(record));
    text += line_unless_empty("Balance", describe_imbalance(detail));
    text += line_unless_empty("Progress", view.alive ? describe_tally(view) : "");
    if (record.array && (!view.alive || inside.elements.failed > 0))
        text += inside.elements.describe("Elements");
    if (!record.array && inside.steps.count > 1)
        text += inside.steps.describe("Steps");
    if (inside.commands.count > 0 && !record.id.is_command())
        text += inside.commands.describe("Commands");
    text += plots_of(detail);
    const bool failed = !view.alive && record.state != State::Completed;
    if (failed && invocation.host.empty() && !merged)
        text += describe_last_lines(inside.culprit.value_or(record));
    if (failed && TypedSweep::of(record))
        text += "\n" + labelled("Resume", format("corral map --resume {}", record.id));
    if (advice.teachers() > 0)
        text += "\n" +
                labelled("Next time",
                         advice.flags() +
                             (advice.teachers() > 1 || (failed && record.state != State::Timeout &&
                                                        record.state != State::OutOfMemory)
                                  ? format("  (from {} of that name)",
                                           count_of(static_cast<size_t>(advice.teachers()), "run"))
                                  : ""));
    print(text);
    return slurm.exit_status();
}

} // namespace corral::cli
