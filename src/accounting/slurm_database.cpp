#include "accounting/slurm_database.h"

#include "accounting/slurm_commands.h"
#include "base/text.h"
#include "job/slurm_states.h"

#include <algorithm>

namespace corral {
namespace {

enum Field {
    RawId,
    FullId,
    Uid,
    User,
    Account,
    Partition,
    SlurmsState,
    ExitCode,
    Submit,
    Start,
    End,
    Elapsed,
    Cpus,
    NodeCount,
    Nodes,
    AdminComment
};
constexpr const char* columns =
    "--format=JobIDRaw,JobID,UID,User,Account,Partition,State,ExitCode,"
    "Submit,Start,End,ElapsedRaw,AllocCPUS,NNodes,NodeList,AdminComment";

std::string ask_sacct(const std::string& job, const char* format_flag) {
    return slurm_output(
        {"sacct", "--allocations", "--noheader", "--parsable2", "--jobs=" + job, format_flag});
}

std::optional<Usec> seconds_in(const std::string& text) {
    const auto seconds = to_integer<int64_t>(text);
    return seconds ? std::optional<Usec>(std::chrono::seconds(*seconds)) : std::nullopt;
}

void read_ids(const std::vector<std::string>& cells, Record& record) {
    record.slurm_job_id = cells[RawId];
    if (const auto [array, task] = cut(cells[FullId], '_'); !task.empty()) {
        record.slurm.array_job_id = array;
        record.slurm.array_task_id = task;
    } else if (const auto [leader, offset] = cut(cells[FullId], '+'); !offset.empty()) {
        record.slurm.het_job_id = leader;
        record.slurm.het_job_offset = offset;
    }
}

SlurmsRow read_row(const std::vector<std::string>& cells) {
    SlurmsRow row;
    Record& record = row.record;
    record.id = Id(to_integer<int64_t>(cells[RawId]).value_or(0));
    read_ids(cells, record);
    record.uid = to_integer<uid_t>(cells[Uid]).value_or(record.uid);
    record.user = cells[User];
    if (!cells[Account].empty())
        record.slurm_account = cells[Account];
    record.labels.partition = cells[Partition];
    record.slurm.state = cut(cells[SlurmsState], ' ').first; // Like "CANCELLED by 1000".
    const auto state = state_from_slurm(*record.slurm.state);
    row.ended = state.has_value();
    record.state = state.value_or(State::Lost);
    const auto [code, signal] = cut(cells[ExitCode], ':');
    if (to_integer<int>(signal) > 0)
        record.outcome.signal = to_integer<int>(signal);
    else
        record.outcome.exit_code = to_integer<int>(code);
    record.submitted = seconds_in(cells[Submit]).value_or(0us);
    record.start = seconds_in(cells[Start]);
    record.end = seconds_in(cells[End]);
    record.elapsed = seconds_in(cells[Elapsed]);
    record.allocated_cpus = to_integer<int>(cells[Cpus]).value_or(0);
    record.slurm.node_count = to_integer<int>(cells[NodeCount]);
    record.slurm.nodes = record.node = cells[Nodes];
    row.admin_comment = cells[AdminComment];
    return row;
}

} // namespace

std::vector<SlurmsRow> read_slurms_rows(const std::string& job) {
    std::vector<SlurmsRow> rows;
    for (const std::string& line : split(ask_sacct(job, columns), '\n'))
        if (const auto cells = split(line, '|');
            cells.size() > AdminComment && to_integer<uint32_t>(cells[RawId]) > 0U)
            rows.push_back(read_row(cells));
    return rows;
}

std::string read_slurms_name(const std::string& job) {
    const std::string rows = ask_sacct(job, "--format=JobName");
    return std::string(cut(rows, '\n').first);
}

void store_slurm_summary(const std::string& raw_job_id, const SlurmSummary& summary) {
    const std::vector<SlurmsRow> rows = read_slurms_rows(raw_job_id);
    const auto row = std::ranges::find(
        rows, raw_job_id, [](const SlurmsRow& each) { return *each.record.slurm_job_id; });
    if (row == rows.end() || !row->ended || row->record.state == State::Requeued)
        fail(ErrorKind::Unavailable, "Slurm's database does not have the job's end");
    if (!row->admin_comment.empty() && !SlurmSummary::from_line(row->admin_comment))
        fail(ErrorKind::Busy, "its AdminComment is in use for something else");
    // The raw id of an array's last element, or of a first component, stands for all the others
    // too.
    const std::string label = row->record.label();
    const std::string job(cut(label, ':').second);
    slurm_output({"sacctmgr", "--immediate", "modify", "job", "where", "jobid=" + job, "set",
                  "AdminComment=" + summary.line()});
}

} // namespace corral
