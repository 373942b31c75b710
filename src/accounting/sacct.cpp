#include "accounting/sacct.h"

#include "accounting/slurm_commands.h"
#include "base/random.h"
#include "base/text.h"
#include "job/signal_names.h"
#include "job/slurm_states.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>

namespace corral {
namespace {

// clang-format off
enum Field {
    RawId, FullId, Name, Uid, User, Account, Partition, Qos, SlurmsState, ExitCode, Submit, Start,
    End, Elapsed, Limit, Cpus, Tres, NodeCount, Nodes, Cluster, SystemComment, AdminComment,
    FieldCount
};
constexpr const char* sacct_columns =
    "--format=JobIDRaw,JobID,JobName,UID,User,Account,Partition,QOS,State,ExitCode,Submit,Start,"
    "End,ElapsedRaw,TimelimitRaw,AllocCPUS,AllocTRES,NNodes,NodeList,Cluster,SystemComment,"
    "AdminComment";
// clang-format on

using Cells = std::vector<std::string>;

std::optional<Usec> seconds_in(const std::string& text) {
    const auto seconds = to_integer<int64_t>(text);
    return seconds ? std::optional<Usec>(std::chrono::seconds(*seconds)) : std::nullopt;
}

std::optional<std::string> unless_empty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

void read_identity(const Cells& cells, Record& record) {
    record.id = Id(to_integer<int64_t>(cells[RawId]).value_or(0));
    record.slurm_job_id = cells[RawId];
    if (const auto [array, task] = cut(cells[FullId], '_'); !task.empty()) {
        record.slurm.array_job_id = array;
        record.slurm.array_task_id = task;
    } else if (const auto [leader, offset] = cut(cells[FullId], '+'); !offset.empty()) {
        record.slurm.het_job_id = leader;
        record.slurm.het_job_offset = offset;
    }
    record.name = cells[Name];
    record.uid = to_integer<uid_t>(cells[Uid]).value_or(record.uid);
    record.user = cells[User];
    record.slurm_account = unless_empty(cells[Account]);
    record.labels.partition = unless_empty(cells[Partition]);
    record.labels.qos = unless_empty(cells[Qos]);
}

/// False if it has yet to end.
bool read_ending(const Cells& cells, Record& record) {
    const std::string& said = cells[SlurmsState]; // Like "CANCELLED by 1000".
    record.slurm.state = cut(said, ' ').first;
    const auto state = state_from_slurm(*record.slurm.state);
    if (!state)
        return false;
    record.state = *state;
    const auto [code, signal] = cut(cells[ExitCode], ':');
    Outcome& outcome = record.outcome;
    if (to_integer<int>(signal) > 0)
        outcome.signal = to_integer<int>(signal);
    else
        outcome.exit_code = to_integer<int>(code);
    if (said == "FAILED")
        record.reason = "it " + describe_wait_status(
                                    outcome.signal.value_or(outcome.exit_code.value_or(0) << 8));
    else if (state != State::Completed)
        record.reason = "Slurm ended it as " + said;
    return true;
}

void read_allocation(const Cells& cells, Record& record) {
    record.submitted = seconds_in(cells[Submit]).value_or(0us);
    record.end = seconds_in(cells[End]);
    if (const auto minutes = seconds_in(cells[Limit]))
        record.time_limit = *minutes * 60;
    if (cells[Nodes].find(' ') != std::string::npos) // "None assigned".
        return;
    // Slurm loses the start of a run that is requeued in its first seconds.
    record.start = seconds_in(cells[Start]) ? seconds_in(cells[Start]) : record.end;
    record.elapsed = seconds_in(cells[Elapsed]);
    if (record.start && record.end && record.elapsed)
        record.suspended = std::max(*record.end - *record.start - *record.elapsed, 0us);
    record.allocated_cpus = to_integer<int>(cells[Cpus]).value_or(0);
    record.slurm.node_count = to_integer<int>(cells[NodeCount]);
    record.slurm.nodes = record.node = cells[Nodes];
    for (const std::string& resource : split(cells[Tres], ','))
        if (const auto [name, count] = cut(resource, '='); name == "gres/gpu")
            record.gpus.assign(to_integer<uint16_t>(count).value_or(0), "gpu");
}

void read_comments(const Cells& cells, SlurmsRow& row) {
    const auto is_free = [](const std::string& comment) {
        return comment.empty() || comment.starts_with(SlurmSummary::tag);
    };
    row.admin_comment_is_free = is_free(cells[AdminComment]);
    row.system_comment_is_free = is_free(cells[SystemComment]);
    auto summary = SlurmSummary::from_line(cells[SystemComment]);
    if (!summary)
        summary = SlurmSummary::from_line(cells[AdminComment]);
    if (!summary || !row.ended)
        return;
    Record& record = row.record;
    summary->apply(record);
    record.restarts = summary->restarts;
    record.gpus.resize(std::max(record.gpus.size(), static_cast<size_t>(summary->gpus)), "gpu");
    row.nodes_counted = summary->nodes;
}

SlurmsRow read_row(const Cells& cells) {
    SlurmsRow row;
    row.cluster = cells[Cluster];
    read_identity(cells, row.record);
    row.ended = read_ending(cells, row.record);
    read_allocation(cells, row.record);
    read_comments(cells, row);
    return row;
}

} // namespace

void read_sacct(const std::vector<std::string>& selection, std::optional<Bytes> most_memory,
                const std::function<void(SlurmsRow&&)>& each) {
    // A name or a comment may hold any byte, but not this, which ends each cell.
    const std::string mark = format("<{:x}>", random_number());
    std::vector<std::string> command{"sacct",      "--allocations", "--duplicates",
                                     "--noheader", "--parsable",    "--delimiter=" + mark,
                                     sacct_columns};
    command.insert(command.end(), selection.begin(), selection.end());
    const Fd file = slurm_output_file(command, 2min, most_memory);
    Cells cells;
    std::string text;
    char buffer[64 << 10];
    for (ssize_t size = 0; (size = read(file.get(), buffer, sizeof buffer)) > 0;) {
        text.append(buffer, static_cast<size_t>(size));
        size_t taken = 0;
        for (size_t end = 0; (end = text.find(mark, taken)) != std::string::npos;
             taken = end + mark.size()) {
            cells.push_back(text.substr(taken, end - taken));
            if (cells.size() < FieldCount)
                continue;
            cells[RawId] = std::string(trim(cells[RawId]));
            if (to_integer<uint32_t>(cells[RawId]) > 0U)
                each(read_row(cells));
            cells.clear();
        }
        text.erase(0, taken);
    }
}

std::string time_for_slurm(Usec moment) {
    const time_t seconds = moment / 1s;
    tm parts{};
    char text[32];
    std::strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));
    return text;
}

} // namespace corral
