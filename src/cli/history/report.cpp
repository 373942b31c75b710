// corral report.
#include "base/fields.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/history/analysis.h"
#include "cli/history/slurm_jobs.h"
#include "cli/sweep/earlier_sweep.h"
#include "cli/table.h"

#include <algorithm>

namespace corral::cli {
namespace {

constexpr size_t most_failures_shown = 10;

/// What a job's report needs of its steps, however many there are.
struct Steps {
    void add(const View& step) {
        ++count;
        if (!busiest || step.record.usage.cpu() > busiest->usage.cpu())
            busiest = step.record;
        if (!step.alive && step.record.state != State::Completed && ++failed <= most_failures_shown)
            failures += labelled("", format("{} ({}) {}", step.record.label(), step.record.name,
                                            state_and_reason(step)));
    }

    size_t count = 0;
    size_t failed = 0;
    std::string failures;
    std::optional<Record> busiest;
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

/// Advice is in corral run's flags, which mean something else to a sweep and to Slurm.
bool has_own_flags(const Record& record) {
    return !record.slurm_job_id &&
           (record.command.empty() || !record.command[0].ends_with(feeder_program));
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
    Steps steps;
    const auto add_step = [&](const View& each) {
        if (each.record.id.is_step())
            steps.add(each);
    };
    if (merged) {
        std::for_each(merged->begin(), merged->end(), add_step);
    } else {
        Search search;
        search.query.ids = {view.record.id};
        search.run(node, add_step);
    }
    const Record detail = steps.busiest.value_or(view.record);
    Record& record = view.record;
    record.samples = detail.samples;
    const std::string advice = view.alive || !has_own_flags(record) ? "" : suggest_flags(record);

    if (json) {
        view.json.set("cpu_efficiency", to_value(cpu_efficiency(record)))
            .set("memory_efficiency", to_value(memory_efficiency(record)));
        print_json(view.json.set("suggested_flags", advice));
        return slurm.exit_status();
    }
    std::string text =
        printable(format("{} ({}) {}", record.title(), record.name, state_and_reason(view))) +
        "\n\n";
    text += line_unless_empty("Command", ellipsize(printable(shell_join(record.command)), 200));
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
    if (steps.count > 1)
        text += labelled("Steps",
                         format("{}, of which {} did not complete", steps.count, steps.failed)) +
                steps.failures;
    text += plots_of(detail);
    print(advice.empty() ? text : text + "\n" + labelled("Next time", advice));
    return slurm.exit_status();
}

} // namespace corral::cli
