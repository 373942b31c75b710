#include "corrald/submission.h"

#include "base/error_code.h"
#include "base/host.h"
#include "base/text.h"
#include "base/variables.h"
#include "jobs/labels.h"
#include "scheduler/step_admission.h"

#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

struct BatchOptions {
    std::vector<std::string> command{"script"};
    Request request;
    Batch batch;

    static void fields(auto& self, auto&& visit) {
        visit("command", self.command);
        Request::fields(self.request, visit);
        Batch::fields(self.batch, visit);
    }
};

void count_shares(Resources& asked) {
    if (asked.gpu_memory && !asked.gpus)
        asked.gpus = asked.share_count();
}

JobKind kind_of(const Submission& submission) {
    return submission.batch                        ? JobKind::Batch
           : submission.request.resources.allocate ? JobKind::Allocation
                                                   : JobKind::Step;
}

/// The part that an entry has no fields for.
Asked other_wishes(const Submission& submission) {
    const Streams& streams = submission.request.streams;
    Asked asked;
    asked.requeue = submission.batch ? submission.batch->requeue : std::nullopt;
    asked.input = streams.input;
    asked.output = streams.output;
    asked.error = streams.error;
    asked.mail = submission.request.notes.mail;
    asked.other_flags = submission.request.notes.other_flags;
    return asked;
}

Asked with_size(Asked asked, const Resources& resources) {
    asked.ntasks = resources.ntasks;
    asked.cpus_per_task = resources.cpus_per_task;
    asked.least_cpus = resources.least_cpus;
    asked.gpus = resources.gpus;
    asked.memory = resources.memory;
    asked.memory_per_cpu = resources.memory_per_cpu;
    asked.memory_grows = resources.memory_grows;
    asked.gpu_memory = resources.gpu_memory;
    asked.exclusive = resources.exclusive;
    return asked;
}

/// A listing wants it for each row, and would spend a tenth of its time on the system call.
const std::string& recent_host_name() {
    static std::string name;
    static Usec stale_at{};
    if (const Usec now = monotonic_now(); now >= stale_at) {
        name = host_name();
        stale_at = now + 100ms;
    }
    return name;
}

Status describe(const Id& id, const Submission& submission, const Resources& resources,
                std::optional<Usec> time_limit) {
    const Request& request = submission.request;
    const std::string& program = submission.command.at(0);

    Status status;
    status.resources = resources;
    status.pty = id.is_step() && request.streams.pty;
    status.followable = id.is_step() && request.is_followable();
    Record& record = status.record;
    record.id = id;
    record.node = host_name();
    record.name =
        request.name.empty() ? program.substr(program.rfind('/') + 1, longest_name) : request.name;
    record.uid = submission.uid;
    record.user = std::to_string(submission.uid); // Until the keeper has looked it up.
    record.command = abridge_command(submission.command);
    if (!id.is_step() || !request.resources.allocate)
        record.submit_line = request.notes.submit_line;
    record.cwd = request.context.cwd;
    record.comment = request.queueing.comment;
    record.ntasks = resources.sweep ? 1 : resources.task_count();
    record.time_limit = time_limit;
    record.submitted = wall_now();
    record.labels = request.notes.labels;
    if (const auto& slurm = submission.slurm) {
        record.slurm_job_id = slurm->job_id;
        if (id.is_step()) {
            record.slurm_step_id = slurm->step_id;
            record.slurm.node_count = slurm->step_nodes;
        } else {
            record.ntasks = 1;
        }
        if (!slurm->account.empty())
            record.slurm_account = slurm->account;
        record.time_limit.reset();
        status.grant.emplace().charged_cpus = slurm->cpus;
        status.grant->memory = slurm->memory;
        status.grant->gpus = submission.slurm_gpus;
    }
    return status;
}

/// Of "a&b", "a|b" and their like, with "*N" after a name; brackets count for nothing.
bool meets_constraint(std::string constraint, const std::vector<std::string>& features) {
    std::erase_if(constraint, [](char letter) {
        return std::string_view("[]() ").find(letter) != std::string_view::npos;
    });
    std::ranges::replace(constraint, ',', '&');
    return std::ranges::any_of(split(constraint, '|'), [&](const std::string& choice) {
        return std::ranges::all_of(split(choice, '&'), [&](const std::string& feature) {
            return std::ranges::count(features, cut(feature, '*').first) > 0;
        });
    });
}

} // namespace

Submission read_launch(uid_t uid, const Value& command, const Value& options, bool has_client) {
    Submission submission{uid, from_value<std::vector<std::string>>(command),
                          from_options<Request>(options)};
    submission.request.detach = submission.request.detach || !has_client;
    count_shares(submission.request.resources);
    validate(submission.command, submission.request);
    return submission;
}

Submission read_batch(uid_t uid, const Value& options) {
    auto [command, request, batch] = from_options<BatchOptions>(options);
    if (request.job || request.immediate || request.streams.pty || request.resources.sweep ||
        request.context.program_in_scratch)
        fail_invalid(
            "a batch job cannot join another, be immediate, be a sweep or have a terminal");
    request.detach = request.resources.allocate = true;
    count_shares(request.resources);
    if (request.streams.output.empty())
        request.streams.output = batch.array.empty() ? "slurm-%j.out" : "slurm-%A_%a.out";
    validate(command, request);
    validate(batch);
    return {uid, std::move(command), std::move(request), std::move(batch)};
}

Submission read_forecast(uid_t uid, const Value& options) {
    return options["script"].is_null()
               ? read_launch(uid, to_value(std::vector<std::string>{"true"}), options, false)
               : read_batch(uid, options);
}

Submission read_slurms(const Value& words, const Value& options) {
    auto command = from_value<std::vector<std::string>>(words);
    // Not from_options(): a newer plugin may say more.
    auto step = from_value<slurm::Registration>(options);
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
    return {step.uid, std::move(command), std::move(request), {}, std::move(step)};
}

void fit_to_node(Labels& labels, const NodeConfig& config) {
    if (labels.partition) {
        const auto asked = split(*labels.partition, ',');
        const auto known = std::ranges::find_if(asked, [&](const std::string& name) {
            return config.find_partition(name) ||
                   std::ranges::count(config.partition_names, name) > 0;
        });
        if (known != asked.end())
            labels.partition = *known;
        else if (!config.partition_names.empty())
            fail(ErrorKind::InvalidArgument, ErrorCode::NoSuchPartition,
                 "there is no partition \"{}\" (this node has {})", join(asked, ","),
                 join(config.listed_partitions(), ", "));
    }
    if (const auto& asked = labels.constraint;
        asked && !config.features.empty() && !meets_constraint(*asked, config.features))
        fail(ErrorKind::InvalidArgument, ErrorCode::NoSuchFeature,
             "this node does not meet the constraint \"{}\" (it has {})", *asked,
             join(config.features, ", "));
}

void fit_to_node(Submission& submission, const NodeConfig& config) {
    Notes& notes = submission.request.notes;
    if (!notes.labels.partition && !(config.partition_names.empty() && config.partitions.empty()))
        notes.labels.partition = config.default_partition_name();
    fit_to_node(notes.labels, config);
    if (const auto& batch = submission.batch;
        batch && !batch->array.empty() &&
        ArraySpec::parse(batch->array).indices.size() > config.max_array_size)
        fail(ErrorKind::LimitExceeded, ErrorCode::BadArray,
             "an array may have {} elements at the most on this node (MaxArraySize=)",
             config.max_array_size);
    // With --notify, the events are also the command's.
    if (!parse_mail_events(notes.mail.events).empty() && !notes.mail.notify &&
        access(config.mail_program.c_str(), X_OK) < 0) {
        notes.mail = {};
        notes.notices.push_back(
            format("no mail is sent, since this node has no {}", config.mail_program));
    }
}

void fit_gpu_type(Submission& submission, const std::vector<Gpu>& all) {
    std::string& type = submission.request.resources.gpu_type;
    if (type.empty() || !gpus_of_type(all, type).empty())
        return;
    std::set<std::string> models;
    for (const Gpu& gpu : all)
        if (gpu.model)
            models.insert(*gpu.model);
    const std::string known = join({models.begin(), models.end()}, ", ");
    if (!models.empty() && !submission.batch && !submission.request.as_slurm)
        fail_invalid("there is no GPU of the type \"{}\" (this node has {})", type, known);
    if (!models.empty())
        submission.request.notes.notices.push_back(
            format("this node has no GPU of the type \"{}\", so the job gets any", type));
    type.clear();
}

Demand demand_of(const Submission& submission, const UserLimits& limits, const NodeConfig& config) {
    const Request& request = submission.request;
    Demand demand{.resources = request.resources,
                  .memory_if_enforceable = request.memory_if_enforceable};
    jobs::take_labels(demand, request.notes.labels, config);
    if (!request.time_limit)
        demand.time_limit = JobLimits(limits, config.partition_of(demand.partition)).default_time;
    else if (request.time_limit > 0us)
        demand.time_limit = request.time_limit;
    return demand;
}

Status describe_job(const Id& id, const Submission& submission, std::optional<Usec> time_limit) {
    Status job = describe(id, submission, submission.request.resources, time_limit);
    if (!submission.slurm) {
        job.record.job_kind = kind_of(submission);
        job.record.asked = with_size(other_wishes(submission), job.resources);
        job.record.asked->least_time = submission.request.queueing.least_time;
    }
    return job;
}

message::AddStep describe_step(const Id& id, Submission submission, const Status& job) {
    const auto own_limit =
        submission.request.time_limit == 0us ? std::nullopt : submission.request.time_limit;
    Status status = describe(id, submission,
                             submission.slurm ? submission.request.resources
                                              : step_resources(job.resources, submission.request),
                             id.is_leader() ? job.record.time_limit : own_limit);
    Record& record = status.record;
    record.restarts = job.record.restarts;
    record.array_job = job.record.array_job;
    record.array_index = job.record.array_index;
    record.labels = job.record.labels;
    record.job_kind = job.record.job_kind;
    if (id.is_leader())
        record.submitted = job.record.submitted;
    return {std::move(status), std::move(submission.command), std::move(submission.request),
            std::move(submission.batch), std::move(submission.slurm)};
}

std::vector<Gpu> slurms_gpus(const slurm::Registration& step, const std::vector<Gpu>& all) {
    std::vector<Gpu> gpus;
    for (const std::string& word : split(step.gpus, ','))
        if (const auto gpu = std::ranges::find(all, to_integer<int>(word), &Gpu::number);
            gpu != all.end() && std::ranges::count(gpus, *gpu) == 0)
            gpus.push_back(*gpu);
    return gpus;
}

Entry describe_entry(const Status& job, const Submission& submission, bool has_client) {
    const Queueing& queueing = submission.request.queueing;
    Entry entry;
    entry.id = job.id();
    entry.uid = submission.uid;
    entry.kind = submission.batch ? Entry::Kind::Batch
                 : has_client     ? Entry::Kind::Attached
                                  : Entry::Kind::Detached;
    entry.name = job.record.name;
    Record rest;
    rest.command = job.record.command;
    rest.cwd = job.record.cwd;
    rest.labels = job.record.labels;
    rest.comment = job.record.comment;
    rest.submitted = job.record.submitted;
    rest.job_kind = job.record.job_kind;
    rest.submit_line = job.record.submit_line;
    rest.asked = other_wishes(submission);
    entry.describe(std::move(rest));
    entry.nice = queueing.nice;
    entry.held = queueing.hold;
    entry.begin = queueing.begin.value_or(0us);
    entry.deadline = queueing.deadline.value_or(0us);
    entry.least_time = queueing.least_time.value_or(0us);
    entry.dependency = Dependency::parse(queueing.dependency);
    entry.kill_on_invalid_dependency = queueing.kill_on_invalid_dependency;
    if (!submission.batch)
        return entry;
    entry.requeue = submission.batch->requeue;
    entry.reruns_after_boot = submission.request.as_slurm;
    if (!submission.batch->array.empty()) {
        const ArraySpec spec = ArraySpec::parse(submission.batch->array);
        entry.array = std::make_shared<Array>();
        entry.array->indices = entry.array->waiting = spec.indices;
        entry.array->most_at_once = spec.most_at_once;
    }
    return entry;
}

Status describe_waiting(const Entry& entry, const Entry& origin) {
    Status status{entry.described(origin), entry.demand->resources, {}, {}};
    Record& record = status.record;
    record.id = entry.id;
    record.node = recent_host_name();
    record.name = entry.name;
    record.uid = entry.uid;
    record.user = std::to_string(entry.uid);
    record.ntasks = status.resources.sweep ? 1 : status.resources.task_count();
    record.time_limit = entry.demand->time_limit;
    record.restarts = entry.restarts;
    record.asked = with_size(std::move(record.asked).value(), status.resources);
    if (entry.deadline > 0us)
        record.asked->deadline = entry.deadline;
    if (entry.least_time > 0us)
        record.asked->least_time = entry.least_time;
    if (entry.array)
        record.array = entry.array->tally();
    if (entry.is_element()) {
        record.array_job = origin.id;
        record.array_index = entry.index();
    }
    return status;
}

void apply_entry(Submission& submission, const Entry& entry, const Entry& origin) {
    Request& request = submission.request;
    request.name = entry.name;
    request.resources = entry.demand->resources;
    request.time_limit = entry.demand->time_limit;
    const Record described = describe_waiting(entry, origin).record;
    request.queueing.comment = described.comment;
    request.notes.labels = described.labels;
    // The oldest rows do not describe their streams.
    for (const auto& [stream, name] : {std::pair{&Streams::input, &Asked::input},
                                       {&Streams::output, &Asked::output},
                                       {&Streams::error, &Asked::error}})
        if (const std::string& file = (*described.asked).*name; !file.empty())
            request.streams.*stream = file;
    if (std::exchange(request.context.cwd, described.cwd) != described.cwd)
        set_variable(request.context.environment, "PWD", described.cwd);
    if (origin.array)
        submission.batch->array = origin.array->indices.text();
}

} // namespace corral
