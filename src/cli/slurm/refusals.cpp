#include "cli/slurm/refusals.h"

#include "cli/slurm/commands.h"

namespace corral::cli::slurm {
namespace {

struct Counterpart {
    /// A part of corral's message. The first row that has one counts.
    std::string_view ours;
    std::string_view slurms;
    bool from_controller;
    /// Slurm's words if it is a step that is refused.
    std::string_view for_step = {};
};

constexpr std::string_view unavailable = "Requested node configuration is not available";
constexpr std::string_view bad_gres = "Invalid generic resource (gres) specification";
constexpr std::string_view too_wide = "More processors requested than permitted";

// clang-format off
constexpr Counterpart counterparts[] = {
    {"the script is empty", "Batch script is empty!", false},
    {"Windows line ends", R"(Batch script contains DOS line breaks (\r\n))", false},
    {"the script holds a NUL", "The Slurm controller does not allow scripts that contain a NULL character", false},
    {"the script's first line", "This does not look like a batch script.", false},
    {"byte order mark", "This does not look like a batch script.", false},
    {"-per-task: \"", "Invalid numeric value", false},
    {"--ntasks: ", "Invalid numeric value", false},
    {"--array: ", "Invalid job array specification", true},
    {"MaxArraySize=", "Invalid job array specification", true},
    {"--dependency: ", "Job dependency problem", true},
    {"--gres: ", bad_gres, false},
    {"there is no partition", "Invalid partition name specified", true},
    {"does not meet the constraint", "Invalid feature specification", true},
    {"there is no node", "Invalid node name specified", true},
    {"runs on one", unavailable, true, too_wide},
    {"MaxTimeSec=", "Requested time limit is invalid (missing or exceeds some limit)", true},
    {"more than one user may have", "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)", true},
    {"MaxWaitingJobsPerUser=", "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)", true},
    {"is more than the node's 0", bad_gres, true},
    {"is more than the ", unavailable, true, bad_gres},
    {"of memory and ", unavailable, true, "Memory required by task is not available"},
    {"this needs ", unavailable, true, too_wide},
    {"even the empty node lacks", unavailable, true},
    {"cannot start at once", "Requested nodes are busy", true},
    {"could not start within", "Requested nodes are busy", true},
    {"is not running", "Invalid job id specified", true},
    {"has not started", "Job is pending execution", true},
    {"is ending", "Job/step already completing or completed", true},
    {"cannot reach", "Unable to contact slurm controller (connect failure)", true},
};
// clang-format on

/// The "--time" of "job.sh: line 3: --time: …".
std::string_view flag_at_fault(std::string_view message) {
    const size_t start = message.find("--");
    const size_t end = message.find_first_of(": ", start);
    return end != std::string_view::npos && message[end] == ':' ? message.substr(start, end - start)
                                                                : "";
}

} // namespace

Refusal refusal_for(const Error& error, bool of_step) {
    const std::string_view message = error.what();
    if (error.kind() == ErrorKind::AccessDenied && error.error_number() == 0)
        return {"Access/permission denied", 1, true};
    for (const Counterpart& row : counterparts)
        if (message.find(row.ours) != std::string_view::npos)
            return {std::string(of_step && !row.for_step.empty() ? row.for_step : row.slurms), 1,
                    row.from_controller};
    if (const std::string_view flag = flag_at_fault(message);
        !flag.empty() && error.kind() == ErrorKind::InvalidArgument)
        return {format("Invalid {} specification", flag), 255};
    return {{}, dynamic_cast<const UsageError*>(&error) ? 255 : 1};
}

int refuse(const Error& error, std::string_view preamble, bool of_step) {
    const Refusal refusal = refusal_for(error, of_step);
    say_error(error.what());
    if (!refusal.text.empty())
        say_error(refusal.from_controller ? format("{}: {}", preamble, refusal.text)
                                          : refusal.text);
    return refusal.exit_status;
}

} // namespace corral::cli::slurm
