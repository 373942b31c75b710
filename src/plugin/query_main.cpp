// corral-slurm-query JOB [NODE]: prints what slurmctld knows of a job, and with NODE also that
// node's size, as one line of JSON. A job's keeper runs it, so that no keeper links Slurm.
#include "base/fd.h"
#include "base/fields.h"
#include "base/program.h"
#include "base/text.h"
#include "protocol/slurm.h"

#include <slurm/slurm.h>
#include <unistd.h>

#include <span>

namespace corral::slurm {
namespace {

std::optional<std::string> text_of(const char* text) {
    return text && *text ? std::optional<std::string>(text) : std::nullopt;
}

Usec moment(time_t seconds) {
    return std::chrono::seconds(seconds);
}

const char* state_name(uint32_t state) {
    constexpr std::pair<job_states, const char*> names[] = {
        {JOB_PENDING, "PENDING"},     {JOB_RUNNING, "RUNNING"},     {JOB_SUSPENDED, "SUSPENDED"},
        {JOB_COMPLETE, "COMPLETED"},  {JOB_CANCELLED, "CANCELLED"}, {JOB_FAILED, "FAILED"},
        {JOB_TIMEOUT, "TIMEOUT"},     {JOB_NODE_FAIL, "NODE_FAIL"}, {JOB_PREEMPTED, "PREEMPTED"},
        {JOB_BOOT_FAIL, "BOOT_FAIL"}, {JOB_DEADLINE, "DEADLINE"},   {JOB_OOM, "OUT_OF_MEMORY"}};
    for (const auto& [base, name] : names)
        if ((state & JOB_STATE_BASE) == base)
            return name;
    return "FAILED";
}

void describe_times(const slurm_job_info_t& job, Answer& answer) {
    answer.submitted = moment(job.submit_time);
    answer.start = moment(job.start_time);
    answer.end = moment(job.end_time);
    if (job.time_limit != INFINITE && job.time_limit != NO_VAL)
        answer.time_limit = std::chrono::minutes(job.time_limit);
    // suspend_time is that of the last suspension or resumption; pre_sus_time is the run before it.
    if (job.suspend_time == 0)
        return;
    answer.suspended = moment(job.suspend_time - job.start_time - job.pre_sus_time);
    answer.ended_suspended = job.end_time == job.suspend_time;
}

/// Of a job that is completing, the plain fields cover only the nodes that it has yet to leave.
void describe_size(const slurm_job_info_t& job, Answer& answer) {
    if ((job.job_state & JOB_COMPLETING) == 0)
        answer.nodes = text_of(job.nodes);
    for (const std::string& resource : split(text_of(job.tres_alloc_str).value_or(""), ',')) {
        const auto [name, count] = cut(resource, '=');
        if (name == "cpu")
            answer.cpus = to_integer<int>(count).value_or(0);
        else if (name == "node")
            answer.node_count = to_integer<int>(count).value_or(0);
    }
}

void describe_family(const slurm_job_info_t& job, Answer& answer) {
    if (job.array_task_id != NO_VAL) {
        answer.array_job_id = std::to_string(job.array_job_id);
        answer.array_task_id = std::to_string(job.array_task_id);
    }
    if (job.het_job_id == 0)
        return;
    answer.het_job_id = std::to_string(job.het_job_id);
    answer.het_job_offset = std::to_string(job.het_job_offset);
    // A list of ids and ranges, like "7-9,12".
    for (const std::string& range : split(text_of(job.het_job_id_set).value_or(""), ',')) {
        const auto [from, to] = cut(range, '-');
        if (const auto low = to_integer<int>(from))
            answer.het_size =
                answer.het_size.value_or(0) + to_integer<int>(to).value_or(*low) - *low + 1;
    }
}

Answer describe(const slurm_job_info_t& job) {
    Answer answer;
    answer.state = state_name(job.job_state);
    answer.wait_status = job.exit_code == NO_VAL ? 0 : static_cast<int>(job.exit_code & 0xffff);
    answer.restarts = job.restart_cnt;
    answer.name = text_of(job.name).value_or("");
    answer.account = text_of(job.account);
    answer.partition = text_of(job.partition);
    answer.qos = text_of(job.qos);
    answer.command = text_of(job.command);
    answer.cwd = text_of(job.work_dir).value_or("");
    describe_size(job, answer);
    describe_times(job, answer);
    describe_family(job, answer);
    return answer;
}

Answer ask_about_job(uint32_t id) {
    job_info_msg_t* reply = nullptr;
    if (slurm_load_job(&reply, id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS) {
        if (errno == ESLURM_INVALID_JOB_ID)
            return {};
        fail(ErrorKind::Unavailable, "cannot ask slurmctld: {}", slurm_strerror(errno));
    }
    const std::unique_ptr<job_info_msg_t, void (*)(job_info_msg_t*)> owner(reply,
                                                                           slurm_free_job_info_msg);
    // The id of an array or of a heterogeneous job brings all of its members.
    for (const slurm_job_info_t& job : std::span(reply->job_array, reply->record_count))
        if (job.job_id == id)
            return describe(job);
    return {};
}

std::optional<NodeSize> ask_about_node(std::string name) {
    node_info_msg_t* reply = nullptr;
    if (slurm_load_node_single(&reply, name.data(), SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return std::nullopt;
    const std::unique_ptr<node_info_msg_t, void (*)(node_info_msg_t*)> owner(
        reply, slurm_free_node_info_msg);
    if (reply->record_count != 1)
        return std::nullopt;
    const node_info_t& node = reply->node_array[0];
    return NodeSize{node.cpus_efctv,
                    std::max(node.cpus / std::max(node.sockets * node.cores, 1), 1)};
}

} // namespace
} // namespace corral::slurm

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>& arguments) {
        const auto id = arguments.empty() ? std::nullopt : to_integer<uint32_t>(arguments[0]);
        if (!id || arguments.size() > 2)
            fail_invalid("usage: corral-slurm-query JOB [NODE]");
        slurm_init(nullptr);
        slurm::Answer answer = slurm::ask_about_job(*id);
        if (arguments.size() == 2)
            answer.node = slurm::ask_about_node(arguments[1]);
        write_all(STDOUT_FILENO, to_json(to_value(answer)) + "\n");
        return 0;
    });
}
