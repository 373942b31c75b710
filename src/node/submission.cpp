#include "node/submission.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "queue/admission.h"

namespace corral {
namespace {

Status describe(const Id& id, const Submission& submission, const Resources& resources,
                std::optional<Usec> time_limit) {
    const Request& request = submission.request;
    if (request.warning.signal && !(time_limit > request.warning.lead))
        fail_invalid("--signal comes {} before the time limit, so --time must be longer than that",
                     format_duration(request.warning.lead));
    const std::string& program = submission.command.at(0);

    Status status;
    status.resources = resources;
    status.pty = id.is_step() && request.streams.pty;
    Record& record = status.record;
    record.id = id;
    record.node = host_name();
    record.name =
        request.name.empty() ? program.substr(program.rfind('/') + 1, longest_name) : request.name;
    record.uid = submission.uid;
    record.user = std::to_string(submission.uid); // Until the keeper has looked it up.
    record.command = abridge_command(submission.command);
    record.cwd = request.context.cwd;
    record.ntasks = resources.sweep ? 1 : resources.task_count();
    record.time_limit = time_limit;
    record.submitted = wall_now();
    if (const auto& slurm = submission.slurm) {
        record.slurm_job_id = slurm->job_id;
        record.slurm_step_id = slurm->step_id;
        if (!slurm->account.empty())
            record.slurm_account = slurm->account;
        record.time_limit.reset();
        status.grant.emplace().charged_cpus = slurm->cpus;
        status.grant->memory = slurm->memory;
    }
    return status;
}

std::optional<Usec> job_time_limit(std::optional<Usec> asked, const NodeConfig& config) {
    if (!asked)
        return config.default_time ? config.default_time : config.max_time;
    if (exceeds_max_time(*asked, config))
        fail(ErrorKind::LimitExceeded, "--time may be {} at the most on this node (MaxTimeSec=)",
             format_duration(*config.max_time));
    return asked == 0us ? std::nullopt : asked;
}

} // namespace

Submission slurms_submission(std::vector<std::string> command, slurm::Registration step) {
    if (!to_integer<uint32_t>(step.job_id) || step.step_id.empty() || step.step_id.size() > 16 ||
        step.ntasks < 1 || step.ntasks > 65536 || step.uid == static_cast<uid_t>(-1))
        fail_invalid("a step of Slurm's needs a slurm_job_id, a slurm_step_id, a uid and ntasks");
    Request request;
    request.name = step.name.substr(0, longest_name);
    request.context.cwd = step.cwd;
    request.resources.ntasks = step.ntasks;
    step.account.resize(std::min(step.account.size(), longest_name));
    if (command.empty())
        command.push_back(step.step_id);
    return {step.uid, std::move(command), std::move(request), std::move(step)};
}

bool exceeds_max_time(Usec limit, const NodeConfig& config) {
    return config.max_time && (limit == 0us || limit > config.max_time);
}

Status describe_job(const Id& id, const Submission& submission, const NodeConfig& config) {
    return describe(id, submission, submission.request.resources,
                    job_time_limit(submission.request.time_limit, config));
}

message::AddStep describe_step(const Id& id, Submission submission, const Status& job) {
    const auto own_limit =
        submission.request.time_limit == 0us ? std::nullopt : submission.request.time_limit;
    Status status = describe(id, submission, step_resources(job.resources, submission.request),
                             id.is_leader() ? job.record.time_limit : own_limit);
    return {std::move(status), std::move(submission.command), std::move(submission.request)};
}

} // namespace corral
