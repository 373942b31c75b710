#include "keeper/step/environment.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/variables.h"
#include "job/slurm_words.h"
#include "keeper/step/slurm_variables.h"

#include <algorithm>

namespace corral {
namespace {

constexpr std::pair<GpuVendor, const char*> gpu_variable_names[] = {
    {GpuVendor::Nvidia, "CUDA_VISIBLE_DEVICES"}, {GpuVendor::Amd, "ROCR_VISIBLE_DEVICES"}};

/// The step's GPUs of one make, numbered as the runtime will: among those that it can open. CUDA
/// is told to go by their addresses, which need not be in the order of their device files. It has
/// no numbers for MIG instances; elsewhere numbers are better than UUIDs, since scripts parse them.
std::string visible_devices(GpuVendor vendor, const Grant& step, const Grant& job) {
    std::vector<Gpu> openable;
    std::ranges::copy_if(distinct(job.gpus), std::back_inserter(openable),
                         [vendor](const Gpu& gpu) { return gpu.vendor == vendor; });
    if (vendor == GpuVendor::Nvidia)
        std::ranges::stable_sort(openable, {}, &Gpu::pci_address);
    else
        std::ranges::stable_sort(openable, {}, &Gpu::kfd_node);
    const bool by_uuid =
        vendor == GpuVendor::Nvidia && std::ranges::any_of(openable, &Gpu::is_part);
    std::vector<std::string> names;
    for (size_t index = 0; index < openable.size(); ++index)
        if (const Gpu& gpu = openable[index]; std::ranges::count(step.gpus, gpu) > 0)
            names.push_back(by_uuid && gpu.uuid ? *gpu.uuid : std::to_string(index));
    return join(names, ",");
}

} // namespace

std::vector<std::string> gpu_variables(const Grant& step, const Grant& job) {
    std::vector<std::string> variables;
    const bool node_has_gpus = !job.gpus.empty() || !job.denied_devices.empty();
    // HIP reads CUDA's variable too, so an empty one would hide an AMD job's own GPUs.
    for (const auto& [vendor, name] : gpu_variable_names)
        if (const std::string devices = visible_devices(vendor, step, job);
            !devices.empty() || (step.gpus.empty() && node_has_gpus))
            variables.push_back(name + ("=" + devices));
    // HIP counts among those that ROCm has left. Ray refuses to load with only the one variable.
    if (const auto amd = find_variable(variables, "ROCR_VISIBLE_DEVICES")) {
        std::vector<std::string> numbers;
        while (!amd->empty() && numbers.size() < split(*amd, ',').size())
            numbers.push_back(std::to_string(numbers.size()));
        variables.push_back("HIP_VISIBLE_DEVICES=" + join(numbers, ","));
    }
    std::vector<std::string> uuids;
    for (const Gpu& gpu : distinct(step.gpus))
        if (gpu.uuid)
            uuids.push_back(*gpu.uuid);
    if (node_has_gpus)
        variables.push_back("CORRAL_GPU_UUIDS=" + join(uuids, ","));
    return variables;
}

Environment::Environment(const message::AddStep& step, const message::Go& go)
    : variables_(step.request.context.environment), go_(go),
      gpu_bind_(GpuBind::parse(step.status.resources.gpu_bind)) {
    if (step.request.context.login_environment && !step.request.hooks.login_profile)
        set_login(go.identity);
    // A script runs once, but is told of all that its job has.
    const Resources& asked = step.batch ? step.request.resources : step.status.resources;
    set_threads(step.batch || step.request.as_slurm ? std::nullopt : asked.cpus_per_task);
    set_variable(variables_, "CORRAL_JOB_ID", step.status.id().job().text());
    set_variable(variables_, "CORRAL_STEP_ID", step.status.id().text());
    set_variable(variables_, "CORRAL_NTASKS", std::to_string(asked.task_count()));
    set_variable(variables_, "CORRAL_CPUS_PER_TASK",
                 std::to_string(asked.cpus_per_task.value_or(1)));
    set_variable(variables_, "CORRAL_SCRATCH", go.scratch);
    set_default("CONTAINERS_CONF_OVERRIDE", shared_file("corral/containers.conf"));
    set_gpus();
    set_slurms(step);
}

void Environment::set_login(const Identity& user) {
    set_default("PATH", "/usr/local/bin:/usr/bin:/bin");
    set_default("HOME", user.home);
    set_default("USER", user.name);
    set_default("LOGNAME", user.name);
    set_default("SHELL", user.shell);
}

void Environment::set_threads(std::optional<int> cpus_per_task) {
    // A value that corral gave to the calling step is not the user's choice.
    const auto inherited = get("CORRAL_OMP_NUM_THREADS");
    if (inherited && inherited == get("OMP_NUM_THREADS"))
        std::erase(variables_, "OMP_NUM_THREADS=" + *inherited);
    if (cpus_per_task && !get("OMP_NUM_THREADS")) {
        set_variable(variables_, "OMP_NUM_THREADS", std::to_string(*cpus_per_task));
        set_variable(variables_, "CORRAL_OMP_NUM_THREADS", std::to_string(*cpus_per_task));
    }
}

void Environment::set_slurms(const message::AddStep& step) {
    const bool inherits = get("SLURM_CLUSTER_NAME") == cluster_name;
    const bool same_job = inherits && get("SLURM_JOB_ID") == step.status.id().job().text();
    // A job that was made from within another must not pass for that one.
    if ((inherits || step.request.as_slurm) && !same_job)
        std::erase_if(variables_, [](const std::string& variable) {
            return is_slurm_variable(cut(variable, '=').first);
        });
    has_slurms_ = same_job || step.batch || step.request.as_slurm;
    if (!has_slurms_)
        return;
    for (const auto& [name, value] : slurm_variables(step, go_, wall_now()))
        if (!step.request.keeps_task_count || (name != "SLURM_NTASKS" && name != "SLURM_NPROCS") ||
            !get(name))
            value ? set_variable(variables_, name, *value) : unset_variable(variables_, name);
    if (!step.request.hooks.login_profile)
        set_default("TMPDIR", "/tmp");
    if (step.request.is_followable())
        set_default("SLURM_DISTRIBUTION", "cyclic");
    // Seeing Slurm's variables, MPICH's and Intel's mpirun would start their ranks with srun.
    for (const char* name : {"HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP"})
        set_default(name, "fork");
}

std::vector<std::string> Environment::of_rank(size_t rank) const {
    std::vector<std::string> variables{format("CORRAL_PROCID={}", rank)};
    if (has_slurms_)
        for (const char* name : {"SLURM_PROCID", "SLURM_LOCALID"})
            variables.push_back(format("{}={}", name, rank));
    if (gpu_bind_.kind == GpuBind::Kind::None || !go_.grant.slots.empty())
        return variables;
    Grant own;
    own.gpus = gpu_bind_.of_rank(rank, go_.grant.bindings.at(rank).cpus, go_.grant.gpus);
    std::ranges::copy(gpu_variables(own, go_.job_grant), std::back_inserter(variables));
    return variables;
}

void Environment::set_gpus() {
    const std::vector<std::string> gpus = gpu_variables(go_.grant, go_.job_grant);
    if (gpus.empty())
        return;
    // The last two would choose again among the GPUs that ROCR_VISIBLE_DEVICES has left.
    for (const char* stale : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                              "GPU_DEVICE_ORDINAL", "CORRAL_GPU_UUIDS", "CORRAL_GPU_MEM"})
        unset_variable(variables_, stale);
    if (const auto share = go_.grant.gpu_memory; share && !go_.grant.gpus.empty())
        set_variable(variables_, "CORRAL_GPU_MEM", std::to_string(share->count() >> 20));
    if (std::ranges::count(go_.grant.gpus, GpuVendor::Nvidia, &Gpu::vendor) > 0)
        set_variable(variables_, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    variables_.insert(variables_.end(), gpus.begin(), gpus.end());
}

std::optional<std::string> Environment::get(const std::string& name) const {
    return find_variable(variables_, name);
}

void Environment::set_default(const std::string& name, const std::string& value) {
    if (!get(name))
        set_variable(variables_, name, value);
}

std::vector<char*> Environment::with(const std::vector<std::string>& additions) const {
    std::vector<char*> all = to_argv(variables_);
    all.pop_back();
    for (const std::string& addition : additions) {
        const std::string_view prefix(addition.data(), addition.find('=') + 1);
        std::erase_if(all, [&](std::string_view old) { return old.starts_with(prefix); });
    }
    for (char* addition : to_argv(additions))
        all.push_back(addition);
    return all;
}

} // namespace corral
