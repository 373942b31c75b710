#include "node/submission.h"

#include "base/error.h"
#include "base/host.h"
#include "job/admission.h"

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
    record.ntasks = resources.task_count();
    record.time_limit = time_limit;
    record.submitted = wall_now();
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
