// A request for a job or a step, from the bus's arguments to all that root makes of them.
//
// The input is JSON, which has the same shapes as the bus. A random change would seldom leave it
// whole, so what follows a NUL picks, two bytes at a time, an option and an awkward value for it.
// What does not start like JSON is a packet for the steps' socket.
#include "base/text.h"
#include "corrald/store/queue_disk.h"
#include "corrald/submission.h"
#include "jobs/changes.h"
#include "keeper/step/environment.h"
#include "keeper/step/mpi_variables.h"
#include "protocol/stream_plan.h"
#include "scheduler/step_admission.h"
#include "target.h"

namespace corral::fuzz {
namespace {

const Hardware& hardware() {
    static const Hardware node{
        discover_topology(CpuSet::parse("0-7"), "pack:2 numa:1 core:2 pu:2"),
        {{"nvidia0", GpuVendor::Nvidia, "", {0, 1}, {{"/dev/nvidia0", 195, 0}}}}};
    return node;
}

/// Of the type that the option has; those without a default are numbers or ids.
Value awkward(const Value& usual, size_t choice) {
    const std::vector<int64_t> numbers{0,         1,         2,         3,        -1,
                                       64,        4096,      8192,      1 << 20,  INT32_MAX,
                                       INT32_MIN, 1LL << 50, INT64_MAX, INT64_MIN};
    const std::vector<std::string> texts{"",
                                         "0",
                                         "4096",
                                         "none",
                                         "%99999999999t%",
                                         "\\%j",
                                         "map_cpu:7,0*3",
                                         "mask_cpu:0x3,f0",
                                         "map_mem:1,9",
                                         "local",
                                         "cores",
                                         "block:cyclic",
                                         "1-9:4%2",
                                         "0-2147483647:1000000",
                                         "afterok:1_2?after:3+4",
                                         "/",
                                         std::string(1, '\0'),
                                         "pmix"};
    if (usual.is<bool>())
        return !usual.boolean();
    if (usual.is<std::string>())
        return texts[choice % texts.size()];
    if (usual.is<Value::Array>())
        return choice % 2 ? to_value(texts)
                          : to_value(std::vector(choice % 40, numbers[choice % numbers.size()]));
    return numbers[choice % numbers.size()];
}

Value options_of(const Value& call, std::string_view choices) {
    Value options = call["options"];
    options.object();
    Value::Object known = to_value(Request()).object();
    const Value batch = to_value(Batch());
    if (call["method"] == "Submit")
        known.insert(known.end(), batch.object().begin(), batch.object().end());
    for (; choices.size() >= 2; choices.remove_prefix(2)) {
        const Value::Member& option = known[static_cast<unsigned char>(choices[0]) % known.size()];
        options.set(option.key, awkward(option.value, static_cast<unsigned char>(choices[1])));
    }
    return options;
}

/// As after a wait in the queue.
Submission through_the_queue(const Submission& submission, const Status& job,
                             const Demand& demand) {
    Entry entry = describe_entry(job, submission, false);
    entry.demand = std::make_shared<Demand>(demand);
    const Entry stored = from_value<Entry>(parse_cbor(encode(entry)));
    require(encode(stored) == encode(entry), "an entry comes back as it was stored");
    auto loaded = from_value<Submission>(parse_cbor(QueueDisk::arrival_of(submission)->request));
    apply_entry(loaded, stored, stored);
    return loaded;
}

void as_the_keeper(message::AddStep step, const Status& job) {
    const Grant grant =
        StepAdmission(hardware().topology, *job.grant).consider(step.status).grant.value();
    require(grant.cpus.within(job.grant->cpus), "a step stays within its job");
    for (const TaskBinding& binding : grant.bindings)
        require(!binding.cpus.empty() && binding.cpus.within(grant.cpus),
                "a task stays within its step");
    pmi::forget_calling_step(step.request.context.environment);
    const Environment environment(step, {grant, *job.grant, {}, "/scratch"});
    require(environment.get("CORRAL_JOB_ID") == "7", "the job's id is corral's to give");
    for (const std::string& file : plan_streams(step.status.record, step.request).output_files())
        require(file.find('\0') == std::string::npos, "a file's name holds no NUL");
}

} // namespace

std::vector<std::string> seeds() {
    using namespace std::string_literals;
    const std::string padding(600, '\0'); // Which picks nothing, and draws most of the changes.
    return {
        to_msgpack(parse_json(
            R"({"method":"Launch","command":["a"],"options":{"ntasks":2,"environment":["A=1"]}})")),
        R"({"method":"Launch","command":["a","b"],"options":{"ntasks":2,"cpu_bind":"cores","output":"%J-%t","environment":["A=1"]}})"s +
            padding,
        R"({"method":"Launch","command":["a"],"options":{"overcommit":true,"gpus":1}})"s + padding,
        R"({"method":"Submit","options":{"script":"#!/bin/sh\n","array":"1-3","dependency":"singleton"}})"s +
            padding,
        R"({"method":"Update","options":{"ntasks":2,"dependency":"after:1+2","begin_usec":5}})",
        R"({"method":"RegisterSlurmStep","command":[],"options":{"slurm_job_id":"5","slurm_step_id":"0","uid":9}})"};
}

void run(std::string_view input) {
    const bool is_json = input.starts_with('{');
    const auto [json, rest] = cut(is_json ? input : "", '\0');
    const Value call = is_json ? parse_json(json) : parse_msgpack(input);
    if (call["method"] == "Update")
        return validate(from_options<Changes>(call["options"]));
    if (call["method"] == "RegisterSlurmStep")
        return static_cast<void>(
            describe_job(Id(7), read_slurms(call["command"], call["options"]), {}));
    std::string choices(rest);
    std::erase(choices, '\0');
    const Value options = options_of(call, choices);
    const Submission submission = call["method"] == "Submit"
                                      ? read_batch(1000, options)
                                      : read_launch(1000, call["command"], options, true);

    UserLimits limits;
    if (choices.size() % 2 == 1)
        limits.max_cpus = 4;
    const NodeConfig config;
    const Demand demand = demand_of(submission, limits, config);
    Status job = describe_job(Id(7), submission, demand.time_limit);
    job.grant = Pool(hardware(), config).smallest_grant({1000, limits, demand});
    require(!job.grant->cpus.empty() && job.grant->cpus.within(hardware().topology.cpus),
            "a job stays within the node");
    require(memory_of(*job.grant) >= Bytes(0) &&
                memory_of(*job.grant) <= hardware().topology.memory(),
            "it has no more memory than there is");
    as_the_keeper(describe_step(Id(7, 0), through_the_queue(submission, job, demand), job), job);
}

} // namespace corral::fuzz
