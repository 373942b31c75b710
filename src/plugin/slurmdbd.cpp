#include "plugin/slurmdbd.h"

#include "accounting/slurm_database.h"
#include "base/text.h"
#include "plugin/slurmctld.h"

#include <slurm/slurmdb.h>

#include <algorithm>
#include <memory>

namespace corral::slurm {
namespace {

std::vector<SlurmsRow> runs_of(const std::string& raw_job_id) {
    std::vector<SlurmsRow> rows = read_slurms_rows(raw_job_id);
    // The raw id of an array's last element, or of a first component, brings all the others too.
    std::erase_if(rows, [&](const SlurmsRow& row) {
        return row.record.slurm_job_id != raw_job_id || !row.record.start;
    });
    return rows;
}

/// It only points to the item.
auto list_of(void* item) {
    std::unique_ptr<std::remove_pointer_t<decltype(slurm_list_create(nullptr))>,
                    decltype(&slurm_list_destroy)>
        list(slurm_list_create(nullptr), slurm_list_destroy);
    slurm_list_append(list.get(), item);
    return list;
}

slurm_selected_step_t selection_of(const Record& run) {
    const auto number = [](const std::optional<std::string>& text) {
        return to_integer<uint32_t>(text.value_or("")).value_or(NO_VAL);
    };
    slurm_selected_step_t job{};
    job.array_task_id = number(run.slurm.array_task_id);
    job.het_job_offset = number(run.slurm.het_job_offset);
    job.step_id.job_id = number(run.slurm.leader() ? run.slurm.leader() : run.slurm_job_id);
    job.step_id.step_id = job.step_id.step_het_comp = NO_VAL;
    return job;
}

/// sacctmgr can change only a job's latest run. The library can pick one by its state and its end.
void write_comments(SlurmsRow run, std::string line) {
    slurm_selected_step_t job = selection_of(run.record);
    std::string state = std::to_string(number_of_state(run.record.slurm.state.value()));
    const auto clusters = list_of(run.cluster.data());
    const auto jobs = list_of(&job);
    const auto states = list_of(state.data());
    slurmdb_job_cond_t which{};
    which.cluster_list = clusters.get();
    which.step_list = jobs.get();
    which.state_list = states.get();
    which.usage_start = which.usage_end = run.record.end.value() / 1s;
    which.flags = JOBCOND_FLAG_NO_DEFAULT_USAGE | JOBCOND_FLAG_NO_WHOLE_HETJOB;
    which.db_flags = SLURMDB_JOB_FLAG_NOTSET;
    slurmdb_job_rec_t change{};
    change.derived_ec = NO_VAL;
    change.admin_comment = run.admin_comment_is_free ? line.data() : nullptr;
    change.system_comment = run.system_comment_is_free ? line.data() : nullptr;

    void* connection = slurmdb_connection_get(nullptr);
    const auto changed = slurmdb_job_modify(connection, &which, &change);
    const bool is_stored = changed && slurm_list_count(changed) == 1 &&
                           slurmdb_connection_commit(connection, true) == SLURM_SUCCESS;
    const int error = errno;
    if (changed)
        slurm_list_destroy(changed);
    slurmdb_connection_close(&connection);
    if (!is_stored)
        fail(ErrorKind::Unavailable, "slurmdbd has not stored it: {}", slurm_strerror(error));
}

} // namespace

void store_summary(const std::string& raw_job_id, const SlurmSummary& summary) {
    const std::vector<SlurmsRow> runs = runs_of(raw_job_id);
    // The clocks of a node and of the controller need not agree.
    const auto distance = [start = summary.start.value_or(wall_now())](const SlurmsRow& row) {
        return std::max({*row.record.start - start, start - row.record.end.value_or(start), 0us});
    };
    const auto run = std::ranges::min_element(runs, {}, distance);
    const bool is_earlier_run = run != runs.end() && run->record.restarts < summary.restarts &&
                                (run->nodes_counted > 0 || distance(*run) > 5s);
    if (run == runs.end() || !run->ended || !run->record.end || is_earlier_run)
        fail(ErrorKind::Unavailable, "Slurm's database does not have the job's end");
    if (run->nodes_counted >= summary.nodes)
        return;
    if (!run->admin_comment_is_free && !run->system_comment_is_free)
        fail(ErrorKind::Busy, "its AdminComment and SystemComment are in use for something else");
    write_comments(*run, summary.line());
}

void require_summary(const std::string& raw_job_id) {
    if (const auto runs = runs_of(raw_job_id); runs.empty() || runs.back().nodes_counted == 0)
        fail(ErrorKind::Unavailable, "Slurm's database does not have the job's summary");
}

} // namespace corral::slurm
