#include "cli/batch/batch_flags.h"

#include "base/text.h"
#include "job/index_set.h"

namespace corral::cli {

BatchFlags::BatchFlags(Flags& flags) : flags_(flags) {
    asked_.add_task_flags(flags);
    asked_.add_resource_flags(flags);
    flags.option("-a,--array", "INDICES",
                 "One job for each, like 1-100, 0-90:10 or 1,3,7; %N runs N at once",
                 [this](const std::string& text) {
                     ArraySpec::parse(text);
                     batch.array = text;
                 });
    flags.flag("--requeue", "Run it again if the node goes down under it",
               [this](const std::string& text) { batch.requeue = parse_boolean(text); });
    flags.flag("--no-requeue", "Never run it twice, not even on request",
               [this](const std::string&) { batch.requeue = false; });
    flags.flag("-W,--wait", "Return when it has ended, with its exit status", wait);
    flags.option("--wrap", "COMMAND", "Run that under /bin/sh, in place of a script",
                 [this](const std::string& text) { wrap = text; });
    add_size_flags();
    flags.option("--mail-type", "LIST", "Mail at: BEGIN, END, FAIL, ALL",
                 asked_.request.notes.mail.events);
    flags.option("--mail-user", "ADDRESS", "Where to", asked_.request.notes.mail.addresses);
    const auto label = [&](const char* names, std::optional<std::string>& value) {
        flags.option(names, "NAME", "Only recorded",
                     [&value](const std::string& text) { value = text; });
    };
    label("-p,--partition", asked_.request.notes.labels.partition);
    label("-A,--account", asked_.request.notes.labels.account);
    label("-q,--qos", asked_.request.notes.labels.qos);
    label("-C,--constraint", asked_.request.notes.labels.constraint);
    label("--reservation", asked_.request.notes.labels.reservation);
}

void BatchFlags::add_size_flags() {
    flags_.option("--ntasks-per-node", "N", "Number of tasks, unless -n gives it",
                  count_setter(asked_.request.notes.ntasks_per_node, 1, most_tasks));
    flags_.option("--mincpus", "N", "At least N CPUs in all",
                  count_setter(least_cpus_, 1, CpuSet::capacity));
    flags_.option("--gres", "LIST", "gpu[:TYPE][:N], as --gpus N",
                  [this](const std::string& text) { read_gres(text); });
    flags_.option("--gpus-per-task", "N", "GPUs for each task",
                  [this](const std::string& text) { gpus_per_task_ = parse_gpu_count(text); });
    flags_.option("--ntasks-per-gpu", "N", "Tasks for each GPU",
                  count_setter(ntasks_per_gpu_, 1, most_tasks));
    flags_.option("--cpus-per-gpu", "N", "CPUs for each GPU",
                  count_setter(cpus_per_gpu_, 1, CpuSet::capacity));
    flags_.option("--mem-per-gpu", "SIZE", "Memory for each GPU", [this](const std::string& text) {
        memory_per_gpu_ = Bytes::parse(text, mebibyte);
    });
    flags_.option(
        "--hint", "HINT", "nomultithread, compute_bound, memory_bound: one thread a core",
        [this](const std::string& text) {
            if (text != "multithread" && text != "nomultithread" && text != "compute_bound" &&
                text != "memory_bound")
                fail_invalid(
                    "\"{}\" is not one of multithread, nomultithread, compute_bound, memory_bound",
                    text);
            asked_.request.resources.threads_per_core =
                text == "multithread" ? std::nullopt : std::optional(1);
        });
}

void BatchFlags::read_gres(const std::string& text) {
    int gpus = 0;
    for (const std::string& item :
         lowercase(text) == "none" ? std::vector<std::string>() : split(text, ',')) {
        const auto [kind, rest] = cut(item, ':');
        if (kind != "gpu")
            fail_invalid("the only such resource here is gpu, not \"{}\"", item);
        const bool has_count = to_integer<int>(rest.substr(rest.rfind(':') + 1)).has_value();
        gpus += has_count ? parse_gpu_count(rest) : 1;
    }
    asked_.request.resources.gpus = gpus;
}

/// The ways to ask for memory exclude each other, so a later one replaces any earlier.
void BatchFlags::override_memory(const std::function<void()>& parse, bool from_script) {
    Resources& asked = asked_.request.resources;
    auto all = std::tie(asked.memory, asked.memory_per_cpu, memory_per_gpu_);
    const std::tuple earlier{std::exchange(asked.memory, {}),
                             std::exchange(asked.memory_per_cpu, {}),
                             std::exchange(memory_per_gpu_, {})};
    parse();
    if (asked.memory || asked.memory_per_cpu || memory_per_gpu_)
        asked_.request.memory_if_enforceable = from_script;
    else
        all = earlier;
}

void BatchFlags::apply(const Directive& directive) {
    if (directive.value.empty())
        fail_invalid("--{} needs a value", directive.name);
    override_memory([&] { flags_.parse({format("--{}={}", directive.name, directive.value)}); },
                    true);
}

std::vector<std::string> BatchFlags::apply(const std::vector<std::string>& command_line) {
    std::vector<std::string> rest;
    override_memory([&] { rest = flags_.parse_until_command(command_line); }, false);
    return rest;
}

Request BatchFlags::finish() {
    asked_.request.notes.notices = notices;
    Request request = asked_.finish();
    Resources& asked = request.resources;
    if (!asked.ntasks)
        asked.ntasks = asked_.request.notes.ntasks_per_node;
    if (asked_.request.notes.ntasks_per_node && asked.ntasks > asked_.request.notes.ntasks_per_node)
        fail_invalid(
            "{} tasks with --ntasks-per-node={} need several nodes, and corral runs on one",
            *asked.ntasks, *asked_.request.notes.ntasks_per_node);
    if (ntasks_per_gpu_ && !asked.ntasks && asked.gpus > 0)
        asked.ntasks = *ntasks_per_gpu_ * *asked.gpus;
    else if (ntasks_per_gpu_ && !asked.gpus)
        asked.gpus = (asked.task_count() + *ntasks_per_gpu_ - 1) / *ntasks_per_gpu_;
    if (gpus_per_task_ > 0 && !asked.ntasks && asked.gpus)
        asked.ntasks = std::max(*asked.gpus / *gpus_per_task_, 1);
    if (gpus_per_task_)
        asked.gpus = std::max(asked.gpus.value_or(0), *gpus_per_task_ * asked.task_count());
    if ((cpus_per_gpu_ || memory_per_gpu_) && !(asked.gpus > 0))
        fail_invalid("--cpus-per-gpu and --mem-per-gpu need GPUs (add --gpus)");
    if (memory_per_gpu_ && (asked.memory || asked.memory_per_cpu))
        fail_invalid("--mem-per-gpu cannot be combined with --mem or --mem-per-cpu");
    if (memory_per_gpu_)
        asked.memory = *memory_per_gpu_ * std::min(*asked.gpus, 1024);
    const int cpus = std::max(least_cpus_.value_or(0),
                              cpus_per_gpu_.value_or(0) * std::min(asked.gpus.value_or(0), 1024));
    if (cpus > asked.cpu_count())
        asked.cpus_per_task = (cpus + asked.task_count() - 1) / asked.task_count();
    request.notes.submit_directory = current_directory();
    return request;
}

} // namespace corral::cli
