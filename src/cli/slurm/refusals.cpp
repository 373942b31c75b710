#include "cli/slurm/refusals.h"

#include "base/error_code.h"
#include "cli/slurm/commands.h"

#include <algorithm>

namespace corral::cli::slurm {
namespace {

struct Wording {
    std::string_view text;
    /// Slurm's controller would have said it, and the command would put its own words before.
    bool from_controller = true;
    /// In place of the text, if it is a step that is refused.
    std::string_view for_step = {};
};

constexpr std::string_view unavailable = "Requested node configuration is not available";
constexpr std::string_view bad_gres = "Invalid generic resource (gres) specification";
constexpr std::string_view too_wide = "More processors requested than permitted";
constexpr Wording bad_array{"Invalid job array specification"};
constexpr Wording bad_dependency{"Job dependency problem"};
constexpr Wording bad_number{"Invalid numeric value", false};
constexpr Wording no_access{"Access/permission denied"};

// clang-format off
constexpr std::pair<ErrorCode, Wording> wordings_by_code[] = {
    {ErrorCode::BadArray, bad_array},
    {ErrorCode::BadDependency, bad_dependency},
    {ErrorCode::DosLineEnds, {R"(Batch script contains DOS line breaks (\r\n))", false}},
    {ErrorCode::EmptyScript, {"Batch script is empty!", false}},
    {ErrorCode::Ending, {"Job/step already completing or completed"}},
    {ErrorCode::NeverFits, {unavailable}},
    {ErrorCode::NoGpus, {bad_gres}},
    {ErrorCode::NoInterpreter, {"This does not look like a batch script.", false}},
    {ErrorCode::NoRequeue, {"Requested operation is presently disabled"}},
    {ErrorCode::NoSuchFeature, {"Invalid feature specification"}},
    {ErrorCode::NoSuchJob, {"Invalid job id specified"}},
    {ErrorCode::NoSuchNode, {"Invalid node name specified"}},
    {ErrorCode::NoSuchPartition, {"Invalid partition name specified"}},
    {ErrorCode::NotPending, {"Job is no longer pending execution"}},
    {ErrorCode::NulByte, {"The Slurm controller does not allow scripts that contain a NULL character", false}},
    {ErrorCode::NoSuchReservation, {"Requested reservation is invalid"}},
    {ErrorCode::PartitionClosed, {"User's group not permitted to use this partition"}},
    {ErrorCode::ReservationClosed, {"Access denied to requested reservation"}},
    {ErrorCode::Pending, {"Job is pending execution"}},
    {ErrorCode::SeveralNodes, {unavailable, true, too_wide}},
    {ErrorCode::TimeLimit, {"Requested time limit is invalid (missing or exceeds some limit)"}},
    {ErrorCode::TooManyCpus, {unavailable, true, too_wide}},
    {ErrorCode::TooManyGpus, {unavailable, true, bad_gres}},
    {ErrorCode::TooMuchMemory, {unavailable, true, "Memory required by task is not available"}},
    {ErrorCode::Unreachable, {"Unable to contact slurm controller (connect failure)"}},
    {ErrorCode::UserLimit, {"Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"}},
    {ErrorCode::WouldWait, {"Requested nodes are busy"}},
};
// clang-format on

/// For a bad value of any other flag, Slurm says "Invalid --FLAG specification".
constexpr std::pair<std::string_view, Wording> wordings_by_flag[] = {
    {"array", bad_array},          {"cpus-per-task", bad_number}, {"dependency", bad_dependency},
    {"gpus-per-task", bad_number}, {"gres", {bad_gres, false}},   {"ntasks", bad_number}};

const Wording* find_wording(const auto& table, const auto& key) {
    const auto* row = std::ranges::find(table, key, [](const auto& each) { return each.first; });
    return row == std::end(table) ? nullptr : &row->second;
}

const Wording* wording_of(const Error& error, const BadValue* bad) {
    if (error.kind() == ErrorKind::AccessDenied)
        return &no_access;
    const Wording* coded = find_wording(wordings_by_code, error.code());
    return coded || !bad ? coded : find_wording(wordings_by_flag, std::string_view(bad->flag));
}

} // namespace

std::string_view words_for(ErrorCode code) {
    const Wording* wording = find_wording(wordings_by_code, code);
    return wording ? wording->text : "";
}

int refuse(const Error& error, std::string_view preamble, bool of_step) {
    say_error(error.what());
    const auto* bad = dynamic_cast<const BadValue*>(&error);
    if (const Wording* wording = wording_of(error, bad)) {
        const std::string_view text =
            of_step && !wording->for_step.empty() ? wording->for_step : wording->text;
        say_error(wording->from_controller ? format("{}: {}", preamble, text) : std::string(text));
        return 1;
    }
    if (bad)
        say_error(format("Invalid --{} specification", bad->flag));
    return bad || dynamic_cast<const UsageError*>(&error) ? 255 : 1;
}

} // namespace corral::cli::slurm
