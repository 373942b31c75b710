#include "keeper/step/batch_variables.h"

#include "base/text.h"
#include "keeper/process/inheritance.h"

#include <algorithm>
#include <set>

namespace corral {
namespace {

struct ArrayShape {
    int64_t count = 0;
    int64_t lowest = 0;
    int64_t highest = 0;
    int64_t step = 1; ///< 1 unless the indices are evenly spaced.
};

/// Of ascending pieces, like "1-9:2,20,30-40".
std::optional<ArrayShape> shape_of_array(std::string_view indices) {
    if (indices.empty())
        return std::nullopt;
    ArrayShape shape;
    std::set<int64_t> gaps;
    for (const std::string& piece : split(indices, ',')) {
        const auto [range, stride] = cut(piece, ':');
        const int64_t first = to_integer<int>(cut(range, '-').first).value_or(0);
        const int64_t last = to_integer<int>(cut(range, '-').second).value_or(first);
        const int64_t step = std::max(to_integer<int>(stride).value_or(1), 1);
        const int64_t further = (last - first) / step;
        if (shape.count == 0)
            shape.lowest = first;
        else
            gaps.insert(first - shape.highest);
        if (further > 0)
            gaps.insert(step);
        shape.count += further + 1;
        shape.highest = first + further * step;
    }
    shape.step = gaps.size() == 1 ? *gaps.begin() : 1;
    return shape;
}

struct BatchJob {
    const Record& record;
    const Resources& asked;
    const Batch& batch;
    const Identity& user;
    gid_t group;
    const Grant& grant;
    Usec start;
    std::optional<ArrayShape> array;
};

/// Nothing if the variable is to stay unset.
using Setting = std::optional<std::string>;

template <class Shown>
Setting shown(const Shown& value) {
    return format("{}", value);
}

template <class Shown>
Setting shown(const std::optional<Shown>& value) {
    return value ? shown(*value) : std::nullopt;
}

Setting in_mebibytes(std::optional<Bytes> size) {
    return size ? shown(size->count() / mebibyte.count()) : std::nullopt;
}

Setting job_number(const BatchJob& job) {
    return shown(job.record.id.job_number());
}

Setting short_host(const BatchJob& job) {
    return std::string(cut(job.record.node, '.').first);
}

Setting cpus_on_node(const BatchJob& job) {
    return shown(job.grant.cpus.count());
}

Setting tasks_asked_for(const BatchJob& job) {
    return shown(job.asked.ntasks ? job.asked.ntasks : job.batch.ntasks_per_node);
}

/// A job that takes the whole node, and names no number of tasks, has room for as many as fit.
Setting tasks_on_node(const BatchJob& job) {
    const int fitting = std::max(job.grant.cpus.count() / job.asked.cpus_per_task.value_or(1), 1);
    return tasks_asked_for(job).value_or(std::to_string(job.asked.exclusive ? fitting : 1));
}

Setting restart_count(const BatchJob& job) {
    return job.record.restarts > 0 ? shown(job.record.restarts) : std::nullopt;
}

Setting array_job_number(const BatchJob& job) {
    return job.record.array_job ? shown(job.record.array_job->job_number()) : std::nullopt;
}

template <int64_t ArrayShape::*Figure>
Setting of_array(const BatchJob& job) {
    return job.array ? shown((*job.array).*Figure) : std::nullopt;
}

Setting end_time(const BatchJob& job) {
    const auto& limit = job.record.time_limit;
    return limit ? shown((job.start + *limit) / 1s) : std::nullopt;
}

/// By their numbers on the node. The kernel counts render nodes, which AMD's GPUs are, from 128.
Setting gpu_numbers(const BatchJob& job) {
    std::vector<std::string> numbers;
    for (const Gpu& gpu : job.grant.gpus) {
        const std::string digits = gpu.name.substr(gpu.name.find_last_not_of("0123456789") + 1);
        numbers.push_back(std::to_string(to_integer<int>(digits).value_or(0) -
                                         (gpu.vendor == GpuVendor::Amd ? 128 : 0)));
    }
    return numbers.empty() ? Setting() : join(numbers, ",");
}

Setting gpu_count(const BatchJob& job) {
    return job.grant.gpus.empty() ? std::nullopt : shown(job.grant.gpus.size());
}

template <int Number>
Setting always(const BatchJob&) {
    return shown(Number);
}

struct BatchVariable {
    std::string_view name;
    Setting (*value)(const BatchJob&);
};

constexpr BatchVariable batch_variable_table[] = {
    {"CORRAL_ARRAY_JOB_ID", array_job_number},
    {"CORRAL_ARRAY_INDEX", [](const BatchJob& job) { return shown(job.record.array_index); }},
    {"CORRAL_RESTART_COUNT", restart_count},
    {"ENVIRONMENT", [](const BatchJob&) { return Setting("BATCH"); }},

    {"SLURM_CLUSTER_NAME", [](const BatchJob&) { return Setting(cluster_name); }},
    {"SLURM_JOB_ID", job_number},
    {"SLURM_JOBID", job_number},
    {"SLURM_JOB_NAME", [](const BatchJob& job) { return shown(job.record.name); }},
    {"SLURM_JOB_USER", [](const BatchJob& job) { return shown(job.user.name); }},
    {"SLURM_JOB_UID", [](const BatchJob& job) { return shown(job.user.uid); }},
    {"SLURM_JOB_GID", [](const BatchJob& job) { return shown(job.group); }},
    {"SLURM_JOB_ACCOUNT", [](const BatchJob& job) { return job.record.labels.account; }},
    {"SLURM_JOB_PARTITION",
     [](const BatchJob& job) { return shown(job.record.labels.partition.value_or("main")); }},
    {"SLURM_JOB_QOS",
     [](const BatchJob& job) { return shown(job.record.labels.qos.value_or("normal")); }},
    {"SLURM_JOB_START_TIME", [](const BatchJob& job) { return shown(job.start / 1s); }},
    {"SLURM_JOB_END_TIME", end_time},
    {"SLURM_RESTART_COUNT", restart_count},
    {"SLURM_SUBMIT_DIR", [](const BatchJob& job) { return shown(job.batch.submit_directory); }},
    {"SLURM_SUBMIT_HOST", [](const BatchJob& job) { return shown(job.record.node); }},

    {"SLURM_JOB_NODELIST", short_host},
    {"SLURM_NODELIST", short_host},
    {"SLURMD_NODENAME", short_host},
    {"SLURM_JOB_NUM_NODES", always<1>},
    {"SLURM_NNODES", always<1>},
    {"SLURM_NODEID", always<0>},
    {"SLURM_PROCID", always<0>},
    {"SLURM_LOCALID", always<0>},
    {"SLURM_GTIDS", always<0>},

    {"SLURM_CPUS_ON_NODE", cpus_on_node},
    {"SLURM_JOB_CPUS_PER_NODE", cpus_on_node},
    {"SLURM_TASKS_PER_NODE", tasks_on_node},
    {"SLURM_NTASKS", tasks_asked_for},
    {"SLURM_NPROCS", tasks_asked_for},
    {"SLURM_NTASKS_PER_NODE", [](const BatchJob& job) { return shown(job.batch.ntasks_per_node); }},
    {"SLURM_CPUS_PER_TASK", [](const BatchJob& job) { return shown(job.asked.cpus_per_task); }},
    {"SLURM_MEM_PER_NODE", [](const BatchJob& job) { return in_mebibytes(job.asked.memory); }},
    {"SLURM_MEM_PER_CPU",
     [](const BatchJob& job) { return in_mebibytes(job.asked.memory_per_cpu); }},
    {"SLURM_JOB_GPUS", gpu_numbers},
    {"SLURM_GPUS_ON_NODE", gpu_count},
    {"SLURM_STEP_NUM_TASKS", [](const BatchJob&) { return Setting(); }}, // Only steps have it.

    {"SLURM_ARRAY_JOB_ID", array_job_number},
    {"SLURM_ARRAY_TASK_ID", [](const BatchJob& job) { return shown(job.record.array_index); }},
    {"SLURM_ARRAY_TASK_COUNT", of_array<&ArrayShape::count>},
    {"SLURM_ARRAY_TASK_MIN", of_array<&ArrayShape::lowest>},
    {"SLURM_ARRAY_TASK_MAX", of_array<&ArrayShape::highest>},
    {"SLURM_ARRAY_TASK_STEP", of_array<&ArrayShape::step>},
};

} // namespace

std::vector<std::pair<std::string, std::string>> batch_variables(const message::AddStep& script,
                                                                 const message::Go& go, Usec now) {
    const Batch& batch = script.batch.value();
    const BatchJob job{script.status.record,
                       script.request.resources,
                       batch,
                       go.identity,
                       group_for(go.identity, script.request.context),
                       go.job_grant,
                       now,
                       shape_of_array(batch.array)};
    std::vector<std::pair<std::string, std::string>> variables;
    for (const BatchVariable& variable : batch_variable_table)
        if (Setting value = variable.value(job))
            variables.emplace_back(variable.name, std::move(*value));
    return variables;
}

bool is_batch_variable(std::string_view name) {
    return std::any_of(std::begin(batch_variable_table), std::end(batch_variable_table),
                       [name](const BatchVariable& variable) { return variable.name == name; });
}

} // namespace corral
