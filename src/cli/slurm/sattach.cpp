// sattach.
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/selection.h"
#include "cli/table.h"

#include <algorithm>

namespace corral::cli::slurm {
namespace {

std::string describe_layout(const Row& step) {
    std::string ranks;
    for (int rank = 0; rank < step.record->ntasks; ++rank)
        ranks += format("{} ", rank);
    return format(
        "Job step layout:\n\t{0} tasks, 1 nodes ({1})\n\n\tNode 0 ({1}), {0} task(s): {2}\n",
        step.record->ntasks, step.node(), ranks);
}

int run_sattach(Invocation& invocation, const Arguments& given) {
    const std::vector<JobSpec> specs = parse_specs(given.rest);
    if (specs.size() != 1 || !specs[0].step)
        fail_invalid("name one step, as in \"sattach 42.0\"");
    NodeClient node(invocation);
    const std::vector<Row> rows = current_rows(node, SlurmSelection(specs), false);
    const auto step = std::ranges::find_if(rows, &Row::is_step);
    if (step == rows.end())
        fail(ErrorKind::NotFound, "Could not get job step info: Invalid job id specified");
    if (given.has("layout")) {
        print(describe_layout(*step));
        return 0;
    }
    invocation.arguments = {step->record->id.text()};
    if (given.has("pty"))
        return attach_command(invocation);
    if (step->record->output_files.empty() && step->is_batch()) {
        complain("the step writes to its script's output, which follows until the job ends");
        invocation.arguments = {step->record->id.job().text()};
    }
    invocation.arguments.emplace_back("--follow");
    return logs_command(invocation);
}

} // namespace

Command sattach() {
    using enum Takes;
    using enum Use;
    constexpr const char* as_written = "output is shown as it was written";
    // clang-format off
    return {"sattach [OPTIONS] JOB.STEP", "Follows a running step's output files, or connects to its terminal.", {
        {"error-filter", 0, Value, Refused, as_written},
        {"input-filter", 0, Value, Refused, "only a terminal takes input"},
        {"label", 'l', Nothing, Refused, as_written},
        {"layout", 0, Nothing, Works, "Only show where its tasks are"},
        {"output-filter", 0, Value, Refused, as_written},
        {"pty", 0, Nothing, Works, "Connect to the terminal of a detached step"},
        {"quiet", 'Q', Nothing, Ignored},
        {"verbose", 'v', Nothing, Ignored},
    }, run_sattach};
    // clang-format on
}

} // namespace corral::cli::slurm
