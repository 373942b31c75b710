// sstat.
#include "cli/slurm/accounts.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/selection.h"
#include "cli/table.h"
#include "job/slurm_words.h"

namespace corral::cli::slurm {
namespace {

constexpr const char* usual_status_format =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,"
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,"
    "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,"
    "AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutAve,"
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,"
    "TRESUsageOutMinTask,TRESUsageOutTot";

/// Of a job alone: its first step that has a number, or else its script.
std::vector<Row> steps_to_show(NodeClient& node, const JobSpec& spec, bool all) {
    std::vector<Row> steps = current_rows(node, SlurmSelection(std::vector{spec}), true);
    const bool is_known = !steps.empty();
    std::erase_if(steps, [](const Row& row) { return !row.is_step() || row.is_hidden(); });
    if (steps.empty())
        say_error(format("{} for job {}", is_known ? "No steps running" : "couldn't get steps",
                         spec.text));
    if (all || spec.step || steps.empty())
        return steps;
    const auto numbered = std::ranges::find_if(
        steps, [](const Row& step) { return slurm_step_number(*step.record).has_value(); });
    return {numbered == steps.end() ? steps[0] : *numbered};
}

int run_sstat(Invocation& invocation, const Arguments& given) {
    if (given.has("helpformat")) {
        print(accounting_column_names());
        return 0;
    }
    const auto specs = parse_specs(given.has("jobs") ? values_of(given, "jobs") : given.rest);
    if (specs.empty())
        fail_invalid("You didn't give me any jobs to stat.");
    auto columns = accounting_columns(given, given.has("pidformat") ? "JobID,NodeList%20,Pids"
                                                                    : usual_status_format);
    for (Heading& heading : columns)
        heading.title = heading.name == "NodeList" ? "Nodelist" : heading.title;
    const Sheet sheet(columns, given);
    print(sheet.top());
    NodeClient node(invocation);
    for (const JobSpec& spec : specs)
        for (const Row& step : steps_to_show(node, spec, given.has("allsteps")))
            print(sheet.line(columns.cells_of({step, chosen_units(given)})));
    return 0;
}

} // namespace

Command sstat() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sstat [OPTIONS] -j JOB[.STEP]", "Shows what running steps have used so far.", {
        {"allsteps", 'a', Nothing, Works, "All of the job's steps, and not only the first"},
        {"format fields", 'o', Value, Works, "The columns, like JobID,MaxRSS"},
        {"helpformat", 'e', Nothing, Works, "List the columns"},
        {"jobs", 'j', Value, Works, "The jobs or steps"},
        {"noconvert", 0, Nothing, Works, "Leave sizes in bytes"},
        {"noheader", 'n', Nothing, Works, "Leave out the headings"},
        {"parsable", 'p', Nothing, Works, "End each cell with |"},
        {"parsable2", 'P', Nothing, Works, "Put | between the cells"},
        {"pidformat", 'i', Nothing, Works, "Show the steps' processes"},
        {"verbose", 'v', Nothing, Ignored},
    }, run_sstat};
    // clang-format on
}

} // namespace corral::cli::slurm
