#include "keeper/step/slurm_variables.h"

#include "base/text.h"
#include "job/slurm_words.h"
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

struct Launched {
    const Record& record;
    /// What the whole job asked for, if this is its first step; else what the step has.
    const Resources& asked;
    const Notes& notes;
    const message::Go& go;
    gid_t group;
    unsigned umask;
    Usec start;
    std::optional<ArrayShape> array;

    /// Those that its tasks may use: a script's or a shell's are the job's.
    const Grant& grant() const { return asked.allocate ? go.job_grant : go.grant; }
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

Setting job_number(const Launched& job) {
    return shown(job.record.id.job_number());
}

Setting short_host(const Launched& job) {
    return std::string(cut(job.record.node, '.').first);
}

Setting task_count(const Launched& job) {
    return job.asked.allocate
               ? shown(job.asked.ntasks ? job.asked.ntasks : job.notes.ntasks_per_node)
               : shown(job.asked.task_count());
}

/// A job that has CPUs beyond its tasks', and names no number of tasks, has room for as many as
/// fit.
Setting tasks_on_node(const Launched& job) {
    const int fitting = std::max(job.grant().cpus.count() / job.asked.cpus_per_task.value_or(1), 1);
    return task_count(job).value_or(
        std::to_string(job.asked.exclusive || job.asked.least_cpus ? fitting : 1));
}

Setting all_ranks(const Launched& job) {
    std::string ranks = "0";
    for (int rank = 1; !job.asked.allocate && rank < job.asked.task_count(); ++rank)
        ranks += format(",{}", rank);
    return ranks;
}

Setting step_number(const Launched& job) {
    return shown(slurm_step_number(job.record));
}

Setting loopback(const Launched&) {
    return "127.0.0.1";
}

Setting restart_count(const Launched& job) {
    return job.record.restarts > 0 ? shown(job.record.restarts) : std::nullopt;
}

Setting array_job_number(const Launched& job) {
    return job.record.array_job ? shown(job.record.array_job->job_number()) : std::nullopt;
}

template <int64_t ArrayShape::*Figure>
Setting of_array(const Launched& job) {
    return job.array ? shown((*job.array).*Figure) : std::nullopt;
}

/// For Slurm, no limit is a year.
Setting end_time(const Launched& job) {
    return shown((job.start + job.record.time_limit.value_or(24h * 365)) / 1s);
}

Setting gpu_numbers(const Grant& grant) {
    std::vector<std::string> numbers;
    numbers.reserve(grant.gpus.size());
    for (const Gpu& gpu : distinct(grant.gpus))
        numbers.push_back(std::to_string(gpu.number));
    return numbers.empty() ? Setting() : join(numbers, ",");
}

Setting gpu_count(const Launched& job) {
    const Grant& grant = job.grant();
    return grant.gpus.empty() || grant.gpu_memory ? std::nullopt : shown(grant.gpus.size());
}

Setting shard_count(const Launched& job) {
    const Grant& grant = job.grant();
    return grant.gpus.empty() || !grant.gpu_memory
               ? std::nullopt
               : shown(shards_in(*grant.gpu_memory * std::ssize(grant.gpus)));
}

template <int Number>
Setting always(const Launched&) {
    return shown(Number);
}

/// Who is given a variable. A later step inherits what only its job's first step is given.
enum class Given { Always, ToFirstStep, ToScript, ToTasks };

struct SlurmVariable {
    std::string_view name;
    Given given;
    Setting (*value)(const Launched&);
};

using enum Given;
using Of = const Launched&;

constexpr SlurmVariable slurm_variable_table[] = {
    {"CORRAL_ARRAY_JOB_ID", Always, array_job_number},
    {"CORRAL_ARRAY_INDEX", Always, [](Of job) { return shown(job.record.array_index); }},
    {"CORRAL_RESTART_COUNT", Always, restart_count},
    {"ENVIRONMENT", ToScript, [](Of) { return Setting("BATCH"); }},

    {"HOSTNAME", ToScript, short_host},
    {"SLURM_CLUSTER_NAME", Always, [](Of) { return Setting(cluster_name); }},
    {"SLURM_JOB_ID", Always, job_number},
    {"SLURM_JOBID", Always, job_number},
    {"SLURM_JOB_NAME", ToFirstStep, [](Of job) { return shown(job.record.name); }},
    {"SLURM_JOB_USER", Always, [](Of job) { return shown(job.go.identity.name); }},
    {"SLURM_JOB_UID", Always, [](Of job) { return shown(job.go.identity.uid); }},
    {"SLURM_JOB_GID", Always, [](Of job) { return shown(job.group); }},
    {"SLURM_JOB_ACCOUNT", Always, [](Of job) { return job.record.labels.account; }},
    {"SLURM_JOB_RESERVATION", Always, [](Of job) { return job.record.labels.reservation; }},
    {"SLURM_JOB_PARTITION", Always,
     [](Of job) { return shown(job.record.labels.partition.value_or(default_partition)); }},
    {"SLURM_JOB_QOS", Always,
     [](Of job) { return shown(job.record.labels.qos.value_or(default_qos)); }},
    {"SLURM_JOB_START_TIME", ToFirstStep, [](Of job) { return shown(job.start / 1s); }},
    {"SLURM_JOB_END_TIME", ToFirstStep, end_time},
    {"SLURM_RESTART_COUNT", Always, restart_count},
    {"SLURM_SUBMIT_DIR", ToFirstStep, [](Of job) { return shown(job.notes.submit_directory); }},
    {"SLURM_SUBMIT_HOST", Always, [](Of job) { return shown(job.record.node); }},

    {"SLURM_JOB_NODELIST", Always, short_host},
    {"SLURM_NODELIST", Always, short_host},
    {"SLURMD_NODENAME", Always, short_host},
    {"SLURM_TOPOLOGY_ADDR", Always, short_host},
    {"SLURM_TOPOLOGY_ADDR_PATTERN", Always, [](Of) { return Setting("node"); }},
    {"SLURM_JOB_NUM_NODES", Always, always<1>},
    {"SLURM_NNODES", Always, always<1>},
    {"SLURM_NODEID", Always, always<0>},
    {"SLURM_PROCID", Always, always<0>},
    {"SLURM_LOCALID", Always, always<0>},
    {"SLURM_PRIO_PROCESS", Always, always<0>},
    {"SLURM_OOM_KILL_STEP", Always, always<1>},
    {"SLURM_GTIDS", Always, all_ranks},
    {"SLURM_TASK_PID", Always, [](Of) { return Setting(); }}, // Only the task can know it.

    {"SLURM_CPUS_ON_NODE", Always, [](Of job) { return shown(job.grant().cpus.count()); }},
    {"SLURM_JOB_CPUS_PER_NODE", Always,
     [](Of job) { return shown(job.go.job_grant.cpus.count()); }},
    {"SLURM_TASKS_PER_NODE", Always, tasks_on_node},
    {"SLURM_NTASKS", Always, task_count},
    {"SLURM_NPROCS", Always, task_count},
    {"SLURM_NTASKS_PER_NODE", ToFirstStep, [](Of job) { return shown(job.notes.ntasks_per_node); }},
    {"SLURM_CPUS_PER_TASK", Always, [](Of job) { return shown(job.asked.cpus_per_task); }},
    {"SLURM_TRES_PER_TASK", Always,
     [](Of job) {
         return job.asked.cpus_per_task ? Setting(format("cpu={}", *job.asked.cpus_per_task))
                                        : Setting();
     }},
    {"SLURM_MEM_PER_NODE", ToFirstStep,
     [](Of job) { return job.asked.memory_grows ? Setting() : in_mebibytes(job.asked.memory); }},
    {"SLURM_MEM_PER_CPU", ToFirstStep,
     [](Of job) { return in_mebibytes(job.asked.memory_per_cpu); }},
    {"SLURM_JOB_GPUS", Always, [](Of job) { return gpu_numbers(job.go.job_grant); }},
    {"SLURM_GPUS_ON_NODE", Always, gpu_count},
    {"SLURM_SHARDS_ON_NODE", Always, shard_count},

    {"SLURM_STEP_ID", ToTasks, step_number},
    {"SLURM_STEPID", ToTasks, step_number},
    {"SLURM_STEP_NUM_TASKS", ToTasks, task_count},
    {"SLURM_STEP_TASKS_PER_NODE", ToTasks, task_count},
    {"SLURM_STEP_NUM_NODES", ToTasks, always<1>},
    {"SLURM_STEP_NODELIST", ToTasks, short_host},
    {"SLURM_STEP_GPUS", ToTasks, [](Of job) { return gpu_numbers(job.go.grant); }},
    {"SLURM_UMASK", ToTasks, [](Of job) { return Setting(format("{:04o}", job.umask)); }},
    {"SLURMD_DEBUG", ToTasks, always<2>},
    {"SRUN_DEBUG", ToTasks, always<3>},
    {"SLURM_LAUNCH_NODE_IPADDR", ToTasks, loopback},
    {"SLURM_SRUN_COMM_HOST", ToTasks, loopback},

    {"SLURM_ARRAY_JOB_ID", Always, array_job_number},
    {"SLURM_ARRAY_TASK_ID", Always, [](Of job) { return shown(job.record.array_index); }},
    {"SLURM_ARRAY_TASK_COUNT", ToScript, of_array<&ArrayShape::count>},
    {"SLURM_ARRAY_TASK_MIN", ToScript, of_array<&ArrayShape::lowest>},
    {"SLURM_ARRAY_TASK_MAX", ToScript, of_array<&ArrayShape::highest>},
    {"SLURM_ARRAY_TASK_STEP", ToScript, of_array<&ArrayShape::step>},
};

bool is_given(Given given, const message::AddStep& step) {
    return given == Always || (given == ToFirstStep && step.status.id().is_leader()) ||
           (given == ToScript && step.batch) ||
           (given == ToTasks && !step.request.resources.allocate);
}

} // namespace

std::vector<std::pair<std::string, Setting>> slurm_variables(const message::AddStep& step,
                                                             const message::Go& go, Usec now) {
    const Request& request = step.request;
    const Launched job{step.status.record,
                       request.resources.allocate ? request.resources : step.status.resources,
                       request.notes,
                       go,
                       group_for(go.identity, request.context),
                       request.context.umask,
                       now,
                       shape_of_array(step.batch ? step.batch->array : "")};
    std::vector<std::pair<std::string, Setting>> variables;
    for (const SlurmVariable& variable : slurm_variable_table)
        if (is_given(variable.given, step))
            variables.emplace_back(variable.name, variable.value(job));
    return variables;
}

bool is_slurm_variable(std::string_view name) {
    return name != "HOSTNAME" &&
           std::ranges::count(slurm_variable_table, name, &SlurmVariable::name) > 0;
}

} // namespace corral
