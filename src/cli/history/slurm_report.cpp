#include "cli/history/slurm_report.h"

#include "base/text.h"
#include "cli/describe.h"
#include "cli/energy/queries.h"
#include "cli/history/slurm_merge.h"
#include "cli/table.h"
#include "job/signal_names.h"

namespace corral::cli {
namespace {

std::string describe_failure(const Record& job, const SlurmFindings::Failure& failure) {
    if (!failure.kind)
        return {};
    const std::string step = format("step {} on {}", failure.step, failure.node);
    const std::string task = failure.rank ? format("rank {} of {}", *failure.rank, step) : step;
    switch (*failure.kind) {
    case FailureKind::StepdDied:
        return format("the slurmstepd of {} died", step);
    case FailureKind::Lost:
        return format("corral lost track of {}", step);
    case FailureKind::OutOfMemory:
        return task + " ran out of memory";
    case FailureKind::Killed:
        // Where Slurm has ended the job, that is why its tasks were killed.
        if (job.slurm.state && job.slurm.state != "FAILED" && job.slurm.state != "COMPLETED")
            return {};
        break;
    case FailureKind::Failed:
        break;
    }
    return task + " " +
           (failure.signal || failure.exit_code
                ? describe_wait_status(failure.signal.value_or(failure.exit_code.value_or(0) << 8))
                : "could not be started");
}

std::string describe_slowest(const SlurmFindings::Slowest& slowest) {
    if (!slowest.step || !slowest.quickest)
        return {};
    const Usec lag = slowest.elapsed - *slowest.quickest;
    if (lag < 1s)
        return format("none; step {} ended on all nodes within a second", *slowest.step);
    return format("{}{}, where step {} took {}: {} longer than on the quickest node", slowest.node,
                  slowest.rank ? format(" with rank {}", *slowest.rank) : "", *slowest.step,
                  format_duration(slowest.elapsed), format_duration(lag));
}

std::string describe_run(const View& run) {
    const Record& record = run.record;
    std::vector<std::string> parts{show(record.elapsed)};
    if (record.usage.cpu())
        parts.push_back(show(record.usage.cpu()) + " of CPU");
    if (record.energy.joules)
        parts.push_back(format_joules(*record.energy.joules));
    return join(parts, ", ") + (run.is_partial() ? " (partial)" : "");
}

} // namespace

std::string describe_slurms(const View& merged) {
    const Record& record = merged.record;
    const SlurmFindings findings = record.findings.value_or(SlurmFindings());
    std::string text;
    const auto add = [&text](const char* label, const std::string& line) {
        text += line.empty() ? "" : labelled(label, line);
    };
    if (record.slurm.state && !merged.alive)
        add("Slurm",
            format("{}, exit code {}:{}", *record.slurm.state, record.outcome.exit_code.value_or(0),
                   record.outcome.signal.value_or(0)));
    add(record.state == State::Completed ? "Failure" : "Cause",
        describe_failure(record, findings.failure));
    add("Nodes", record.node);
    add("Slowest", describe_slowest(findings.slowest));
    if (is_slurm_total(merged))
        add("Jobs", format("{}; the time is their mean", merged.json["members_counted"].integer()));
    if (const std::string why = describe_part(merged); !why.empty())
        add("Figures", "partial: " + why);
    return text;
}

std::string describe_runs(const std::vector<View>& runs, const View& total) {
    std::string text = "\n";
    for (const View& run : runs)
        text += labelled(format("Run {}", run.record.restarts),
                         format("{}{}: {}", run.record.slurm.state.value_or(run.state),
                                run.record.node.empty() ? "" : " on " + run.record.node,
                                describe_run(run)));
    return text + labelled("All runs", describe_run(total));
}

} // namespace corral::cli
