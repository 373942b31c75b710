#include "plugin/spank_items.h"

#include "base/cpu_set.h"
#include "base/host.h"
#include "base/text.h"

namespace corral::slurm {
namespace {

constexpr int most_arguments = 1000;

/// Of the step. Its user can set those that Slurm does not.
std::string variable(spank_t spank, const char* name) {
    char value[4096] = {};
    return spank_getenv(spank, name, value, sizeof value) == ESPANK_SUCCESS ? value : "";
}

std::string step_name(uint32_t id) {
    return id == SLURM_BATCH_SCRIPT       ? "batch"
           : id == SLURM_EXTERN_CONT      ? "extern"
           : id == SLURM_INTERACTIVE_STEP ? "interactive"
                                          : std::to_string(id);
}

std::optional<Bytes> memory_item(spank_t spank, spank_item_t which) {
    const auto megabytes = item<uint64_t>(spank, which);
    return megabytes > 0 ? std::optional(mebibyte * static_cast<int64_t>(megabytes)) : std::nullopt;
}

/// The list is like "0-3,8". Slurm may put it in brackets.
int count_cores(spank_t spank) {
    const char* listed = item<const char*>(spank, S_JOB_ALLOC_CORES);
    std::string cores = listed ? listed : "";
    std::erase_if(cores, [](char letter) { return letter == '[' || letter == ']'; });
    return CpuSet::parse(cores).count();
}

/// S_SLURM_RESTART_COUNT would belong here, but it is always 0.
void describe_batch(spank_t spank, Registration& step) {
    const auto task = item<uint32_t>(spank, S_JOB_ARRAY_TASK_ID);
    if (task == NO_VAL)
        return;
    step.array_job_id = std::to_string(item<uint32_t>(spank, S_JOB_ARRAY_ID));
    step.array_task_id = std::to_string(task);
    step.array_size = to_integer<int>(variable(spank, "SLURM_ARRAY_TASK_COUNT"));
}

std::vector<std::string> command_of(spank_t spank) {
    int count = 0;
    char** words = nullptr;
    spank_get_item(spank, S_JOB_ARGV, &count, &words);
    std::vector<std::string> command;
    for (int i = 0; words && i < count && words[i] && i < most_arguments; ++i)
        command.emplace_back(words[i]);
    return command;
}

} // namespace

Register describe_step(spank_t spank) {
    const auto id = item<uint32_t>(spank, S_JOB_STEPID);
    const bool has_jobs_gpus = id == SLURM_BATCH_SCRIPT || id == SLURM_INTERACTIVE_STEP;
    Registration step;
    step.job_id = std::to_string(item<uint32_t>(spank, S_JOB_ID));
    step.step_id = step_name(id);
    step.account = variable(spank, "SLURM_JOB_ACCOUNT");
    step.name = variable(spank, "SLURM_JOB_NAME");
    step.cwd = variable(spank, "PWD");
    step.uid = item<uid_t>(spank, S_JOB_UID);
    step.ntasks = std::max(static_cast<int>(item<uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT)), 1);
    step.cpus = id == SLURM_EXTERN_CONT ? 0 : item<uint16_t>(spank, S_JOB_NCPUS);
    step.memory = memory_item(spank, S_STEP_ALLOC_MEM);
    step.gpus = variable(spank, has_jobs_gpus ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS");
    step.step_nodes =
        has_jobs_gpus ? 1 : std::max(static_cast<int>(item<uint32_t>(spank, S_JOB_NNODES)), 1);
    step.job_nodes =
        std::max(step.step_nodes, to_integer<int>(variable(spank, "SLURM_JOB_NUM_NODES")));
    step.job_cores = count_cores(spank);
    step.job_memory = memory_item(spank, S_JOB_ALLOC_MEM);
    if (id == SLURM_BATCH_SCRIPT)
        describe_batch(spank, step);
    step.slurm_conf = environment_or("SLURM_CONF", "");
    step.node = environment_or("SLURMD_NODENAME", host_name());
    return {command_of(spank), std::move(step)};
}

JobOver describe_ending(spank_t spank) {
    return {std::to_string(item<uint32_t>(spank, S_JOB_ID)), environment_or("SLURM_NODELIST", ""),
            environment_or("SLURMD_NODENAME", host_name()), environment_or("SLURM_CONF", "")};
}

} // namespace corral::slurm
