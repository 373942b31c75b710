#include "cli/run/size_flags.h"

#include "base/error_code.h"
#include "base/text.h"

#include <algorithm>

namespace corral::cli {
namespace {

constexpr int most_gpus = 1024;

std::optional<int> threads_for_hint(const std::string& hint) {
    if (hint != "multithread" && hint != "nomultithread" && hint != "compute_bound" &&
        hint != "memory_bound")
        fail_invalid("\"{}\" is not one of multithread, nomultithread, compute_bound, memory_bound",
                     hint);
    return hint == "multithread" ? std::nullopt : std::optional(1);
}

void add_gpus(GpuWish& wish, int count, const std::string& type) {
    if (wish.count > 0 && type != wish.type)
        fail_invalid("a job can ask for only one type of GPU");
    wish = {std::min(wish.count + count, most_gpus), type};
}

} // namespace

Flags::Setter count_setter(std::optional<int>& target, int least, int most) {
    return [&target, least, most](const std::string& text) {
        target = parse_count(text, least, most);
    };
}

GpuWish GpuWish::parse(std::string_view text) {
    GpuWish wish;
    for (const std::string& item : split(text, ',')) {
        const size_t colon = item.rfind(':');
        add_gpus(wish, parse_count(item.substr(colon + 1), 0, most_gpus),
                 colon == std::string::npos ? "" : item.substr(0, colon));
    }
    return wish;
}

GpuWish GpuWish::parse_gres(std::string_view text) {
    GpuWish wish;
    for (const std::string& item : text.empty() || lowercase(text) == "none"
                                       ? std::vector<std::string>()
                                       : split(text, ',')) {
        const bool prefixed = item.starts_with("gres/") || item.starts_with("gres:");
        const auto [kind, rest] = cut(std::string_view(item).substr(prefixed ? 5 : 0), ':');
        if (kind != "gpu" && kind != "shard")
            fail_invalid("the only such resources here are gpu and shard, not \"{}\"", item);
        const bool has_count = to_integer<int>(rest.substr(rest.rfind(':') + 1)).has_value();
        const GpuWish more = has_count ? parse(rest) : GpuWish{1, std::string(rest)};
        if (wish.count > 0 && (wish.memory || kind == "shard"))
            fail_invalid("a job's shards lie on one GPU, and it can have no other");
        if (kind == "shard" && more.count > 0)
            wish = {1, more.type, shard_size * more.count};
        else
            add_gpus(wish, more.count, more.type);
    }
    return wish;
}

std::string GpuWish::text() const {
    if (memory)
        fail_invalid("shards can be asked for only with --gres, when the job is submitted");
    return format("{}{}{}", type, type.empty() ? "" : ":", count);
}

void GpuWish::put_in(Resources& asked) const {
    asked.gpus = count;
    asked.gpu_type = type;
    if (memory)
        asked.gpu_memory = memory;
}

void SizeFlags::add(Flags& flags, Request& request) {
    Resources& asked = request.resources;
    const auto set_gpus = [&asked](const std::string& text) { GpuWish::parse(text).put_in(asked); };
    flags.option("--ntasks-per-node", "N", "Number of tasks, unless -n gives it",
                 count_setter(request.notes.ntasks_per_node, 1, most_tasks));
    flags.option("--mincpus", "N", "At least N CPUs in all",
                 count_setter(least_cpus_, 1, CpuSet::capacity));
    flags.option("--gres", "LIST", "gpu[:TYPE][:N] as --gpus, or shard:N for N GiB of one",
                 [&asked](const std::string& text) { GpuWish::parse_gres(text).put_in(asked); });
    flags.option(
        "--gpu-mem", "SIZE", "A share of one GPU: so much of its memory, like 10G",
        [&asked](const std::string& text) { asked.gpu_memory = Bytes::parse(text, mebibyte); });
    flags.option("--gpus-per-node", "N", "As --gpus", set_gpus);
    flags.option("--gpus-per-task", "N", "GPUs for each task, which sees only its own",
                 [this, &asked](const std::string& text) {
                     const GpuWish wish = GpuWish::parse(text);
                     gpus_per_task_ = wish.count;
                     if (!wish.type.empty())
                         asked.gpu_type = wish.type;
                 });
    flags.option("--ntasks-per-gpu", "N", "Tasks for each GPU",
                 count_setter(ntasks_per_gpu_, 1, most_tasks));
    flags.option("--cpus-per-gpu", "N", "CPUs for each GPU",
                 count_setter(cpus_per_gpu_, 1, CpuSet::capacity));
    flags.option("--mem-per-gpu", "SIZE", "Memory for each GPU", [this](const std::string& text) {
        memory_per_gpu = std::min(Bytes::parse(text, mebibyte), pebibyte);
    });
    flags.option(
        "--hint", "HINT", "nomultithread, compute_bound, memory_bound: one thread a core",
        [&asked](const std::string& text) { asked.threads_per_core = threads_for_hint(text); });
}

void SizeFlags::finish_gpus(Request& request) const {
    Resources& asked = request.resources;
    if (ntasks_per_gpu_ && !asked.ntasks && asked.gpus > 0)
        asked.ntasks = *ntasks_per_gpu_ * *asked.gpus;
    if (gpus_per_task_ > 0 && !asked.ntasks && asked.gpus)
        asked.ntasks = std::max(*asked.gpus / *gpus_per_task_, 1);
    if (asked.gpu_bind.empty() && (gpus_per_task_ > 0 || ntasks_per_gpu_))
        asked.gpu_bind = ntasks_per_gpu_ ? format("single:{}", *ntasks_per_gpu_)
                                         : format("per_task:{}", *gpus_per_task_);
    // A step that takes its job's number of tasks also takes all of the job's GPUs.
    if (request.job && !asked.ntasks)
        return;
    if (ntasks_per_gpu_ && !asked.gpus)
        asked.gpus = (asked.task_count() + *ntasks_per_gpu_ - 1) / *ntasks_per_gpu_;
    if (gpus_per_task_)
        asked.gpus = std::max(asked.gpus.value_or(0), *gpus_per_task_ * asked.task_count());
}

void SizeFlags::finish(Request& request) const {
    Resources& asked = request.resources;
    const std::optional<int> per_node = request.notes.ntasks_per_node;
    if (!asked.ntasks)
        asked.ntasks = per_node;
    if (per_node && asked.ntasks > per_node)
        fail(ErrorKind::InvalidArgument, ErrorCode::SeveralNodes,
             "{} tasks with --ntasks-per-node={} need several nodes, and corral runs on one",
             *asked.ntasks, *per_node);
    finish_gpus(request);
    if (asked.gpu_memory && !asked.gpus)
        asked.gpus = 1;
    const int gpus = std::min(asked.gpus.value_or(0), most_gpus);
    if ((cpus_per_gpu_ || memory_per_gpu) && gpus == 0)
        fail_invalid("--cpus-per-gpu and --mem-per-gpu need GPUs (add --gpus)");
    if (memory_per_gpu && (asked.memory || asked.memory_per_cpu || asked.memory_grows))
        fail_invalid("--mem-per-gpu cannot be combined with --mem or --mem-per-cpu");
    if (memory_per_gpu)
        asked.memory = *memory_per_gpu * gpus;
    const int cpus = std::max(least_cpus_.value_or(0), cpus_per_gpu_.value_or(0) * gpus);
    if (cpus > asked.cpu_count())
        asked.cpus_per_task = (cpus + asked.task_count() - 1) / asked.task_count();
}

} // namespace corral::cli
