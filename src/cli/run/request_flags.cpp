#include "cli/run/request_flags.h"

#include "base/error_code.h"
#include "base/host.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/slurm_syntax.h"
#include "job/dependency.h"
#include "job/mpi_mode.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace corral::cli {
namespace {

Flags::Setter size(std::optional<Bytes>& target) {
    return [&target](const std::string& text) { target = Bytes::parse(text, mebibyte); };
}

Flags::Setter checked(std::string& target, auto parse) {
    return [&target, parse](const std::string& text) {
        parse(text);
        target = text;
    };
}

} // namespace

void RequestFlags::add_resource_flags(Flags& flags) {
    Resources& asked = request.resources;
    flags.option("-c,--cpus-per-task", "N", "CPUs for each task",
                 count_setter(asked.cpus_per_task, 1, CpuSet::capacity));
    flags.flag("-O,--overcommit", "Share CPUs, and reserve none", asked.overcommit);
    flags.flag("--exclusive", "Take the whole node", asked.exclusive);
    flags.option("--threads-per-core", "N", "Take whole cores, and use N threads of each",
                 count_setter(asked.threads_per_core, 1, 64));
    flags.option("--mem", "SIZE", "Memory for all tasks together: MiB, like 4G, or auto",
                 [&asked](const std::string& text) {
                     asked.memory_grows = lowercase(text) == "auto";
                     asked.memory = asked.memory_grows
                                        ? std::nullopt
                                        : std::optional(Bytes::parse(text, mebibyte));
                 });
    flags.option("--mem-per-cpu", "SIZE", "Memory for each CPU", size(asked.memory_per_cpu));
    flags.option("--swap", "SIZE", "Swap beyond the memory limit (default: none)",
                 size(asked.swap));
    flags.option("--pids", "N", "Most processes and threads at once",
                 count_setter(asked.pids, 1, most_pids));
    flags.option("-G,--gpus", "[TYPE:]N", "GPUs, as in 2 or a100:2 (default: none)",
                 [&asked](const std::string& text) { GpuWish::parse(text).put_in(asked); });
    flags.option("-t,--time", "TIME", "Time limit: MINUTES, H:M:S, D-H, 90s, 2h",
                 [this](const std::string& text) { request.time_limit = parse_time_limit(text); });
    flags.option("-J,--job-name", "NAME", "Name (default: the program's)", request.name);
    flags.option("-D,--chdir", "FOLDER", "Working directory", directory_);
    flags.option("--export", "LIST", "Environment: ALL, NONE, or ALL,NAME,NAME=value",
                 exports.list);
    flags.option("-o,--output", "FILE", "stdout: a pattern like out-%J-%t, none, or journal",
                 request.streams.output);
    flags.option("-e,--error", "FILE", "stderr (default: with stdout)", request.streams.error);
    flags.option("--open-mode", "HOW", "Output files: truncate (default) or append",
                 [this](const std::string& text) {
                     if (text != "append" && text != "truncate")
                         fail_invalid("\"{}\" is not one of append, truncate", text);
                     request.streams.append = text == "append";
                 });
    Queueing& queueing = request.queueing;
    flags.option("--dependency", "LIST", "Wait for other jobs, like afterok:41:42 or singleton",
                 checked(queueing.dependency, Dependency::parse));
    flags.flag("--kill-on-invalid-dep", "Cancel it if its dependency can never be met",
               queueing.kill_on_invalid_dependency);
    flags.option("--begin", "WHEN", "Not before: 18:00, 2026-03-01T06:00, tomorrow, now+1hour",
                 [&queueing](const std::string& text) {
                     queueing.begin = parse_future_moment(text, wall_now());
                 });
    flags.flag("--hold", "Wait until \"corral release\"", queueing.hold);
    flags.flag("--nice", "Go after your other jobs; those of a lower =N (100) go first",
               [&queueing](const std::string& text) {
                   queueing.nice = text == "true" ? 100 : parse_nice(text);
               });
    flags.option("--comment", "TEXT", "A note for its record",
                 [&queueing](const std::string& text) { queueing.comment = text; });
    add_mail_flags(flags);
}

void RequestFlags::add_mail_flags(Flags& flags) {
    Mail& mail = request.notes.mail;
    flags.option("--mail-type", "LIST", "Send mail at: BEGIN, END, FAIL, REQUEUE, ALL",
                 [&mail](const std::string& text) {
                     // As with sbatch, each adds to the earlier ones.
                     mail.events = parse_mail_events(text).empty() &&
                                           !uppercase(text).starts_with("STAGE_OUT")
                                       ? ""
                                   : mail.events.empty() ? uppercase(text)
                                                         : mail.events + "," + uppercase(text);
                 });
    flags.option("--mail-user", "ADDRESS", "Who gets it (default: you)",
                 checked(mail.addresses, parse_mail_addresses));
    flags.option("--notify", "COMMAND", "Run that at the end, or at the events of --mail-type",
                 [&mail](const std::string& text) {
                     if (!text.empty())
                         validate_notify_command(text);
                     mail.notify = text.empty() ? std::nullopt : std::optional(text);
                 });
}

void RequestFlags::add_label_flags(Flags& flags) {
    const auto label = [&](const char* names, const char* help, std::optional<std::string>& value) {
        flags.option(names, "NAME", help, [&value](const std::string& text) {
            value = text.empty() ? std::nullopt : std::optional(text);
        });
    };
    Labels& labels = request.notes.labels;
    label("-p,--partition", "Its limits and priority (see sinfo)", labels.partition);
    label("-A,--account", "Only recorded", labels.account);
    label("-q,--qos", "As --partition; scavenger uses what is idle, and makes way", labels.qos);
    label("-C,--constraint", "Only recorded", labels.constraint);
    label("--reservation", "Run in that reservation", labels.reservation);
    flags.option("-L,--licenses", "LIST", "Licences, like ansys:2,matlab",
                 [&labels](const std::string& text) {
                     labels.licenses =
                         parse_licenses(text).empty() ? std::nullopt : std::optional(text);
                 });
}

void RequestFlags::add_task_flags(Flags& flags) {
    Resources& asked = request.resources;
    flags.option("-n,--ntasks", "N", "Number of tasks", count_setter(asked.ntasks, 1, most_tasks));
    flags.option("-N,--nodes", "1", "corral runs on one node", [](const std::string& text) {
        if (text != "1" && !text.starts_with("1-"))
            fail(ErrorKind::InvalidArgument, ErrorCode::SeveralNodes,
                 "corral runs on one node; for {}, use Slurm's \"srun -N {}\"", text, text);
    });
    flags.option("--signal", "SIG[@SECS]", "Send SIG that long (60 s) before the time limit",
                 [this](const std::string& text) { request.warning = parse_warning(text); });
    flags.option("-i,--input", "FILE", "stdin: all (default), none, a rank, or a file",
                 request.streams.input);
    sizes_.add(flags, request);
    flags.option("--mem-bind", "HOW", "[verbose,][prefer,]none|local|map_mem:LIST|mask_mem:LIST",
                 checked(asked.mem_bind, MemBind::parse));
    flags.option("--gpu-bind", "HOW", "none|closest|per_task:N|single:N|map_gpu:LIST|mask_gpu:LIST",
                 checked(asked.gpu_bind, GpuBind::parse));
    flags.option("-m,--distribution", "HOW", "Ranks over sockets: cyclic (default) or block",
                 checked(asked.distribution, parse_distribution));
    add_label_flags(flags);
    flags.flag("--test-only", "Only check it, and say when it would start", test_only);
}

void RequestFlags::add_job_flags(Flags& flags) {
    add_resource_flags(flags);
    flags.flag("-I,--immediate", "Fail rather than wait; or wait only =SECONDS",
               [this](const std::string& text) {
                   if (text == "true" || parse_time_span(text) == 0us)
                       request.immediate = true;
                   else
                       patience = parse_time_span(text);
               });
    flags.flag("-d,--detach", "Print the step's id and return", request.detach);
}

void RequestFlags::add_step_flags(Flags& flags) {
    Resources& asked = request.resources;
    add_task_flags(flags);
    flags.flag("--overlap", "Share CPUs with the job's other steps", asked.overlap);
    flags.flag("--whole", "Take all of the job's CPUs", asked.whole);
    flags.flag("--exact", "Take only the CPUs that its tasks ask for (default)",
               [&asked](const std::string&) { asked.whole = false; });
    flags.option("--cpu-bind", "HOW",
                 "[verbose,]none|threads|cores|sockets|ldoms|map_cpu:LIST|mask_cpu:LIST",
                 checked(asked.cpu_bind, CpuBind::parse));
    flags.option("--mpi", "HOW", "MPI start-up: auto (default), pmix, pmi1 or none",
                 checked(request.mpi, parse_mpi_mode));
    flags.flag("-K,--kill-on-bad-exit", "End the step when a task fails", request.kill_on_bad_exit);
    flags.flag("-l,--label", "Start each line of output with its rank", request.streams.label);
    flags.flag("--pty", "Give rank 0 a terminal", request.streams.pty);
}

void refuse_under_slurm(std::string_view advice) {
    if (const std::string job = slurms_variable("SLURM_JOB_ID"); !job.empty())
        fail(ErrorKind::Unsupported,
             "this would leave Slurm's job {}; {}, which takes the same flags", job, advice);
}

std::string current_directory() {
    // The shell's name for it, through symbolic links, if that is still the same place.
    const std::unique_ptr<char, void (*)(void*)> path(get_current_dir_name(), std::free);
    check(path ? 0 : -1, "cannot tell the current folder");
    return path.get();
}

void join_job(Request& request, const std::string& job) {
    if (job.empty())
        return;
    request.job = Id::parse(job);
    if (const auto parent = Id::try_parse(environment_or("CORRAL_STEP_ID", ""));
        parent && parent->job() == request.job)
        request.resources.parent = parent;
}

void RequestFlags::inherit_open_mode(const std::string& enclosing_job) {
    request.streams.append =
        !enclosing_job.empty() && environment_or("CORRAL_OPEN_MODE", "") == "append";
}

void RequestFlags::override_memory(const std::function<void()>& set, bool unenforced) {
    Resources& asked = request.resources;
    auto all =
        std::tie(asked.memory, asked.memory_per_cpu, sizes_.memory_per_gpu, asked.memory_grows);
    const std::tuple earlier{
        std::exchange(asked.memory, {}), std::exchange(asked.memory_per_cpu, {}),
        std::exchange(sizes_.memory_per_gpu, {}), std::exchange(asked.memory_grows, false)};
    set();
    if (asked.memory || asked.memory_per_cpu || sizes_.memory_per_gpu || asked.memory_grows)
        request.memory_if_enforceable = unenforced;
    else
        all = earlier;
}

void RequestFlags::set_folder_and_environment(const std::vector<std::string>& own) {
    Context& context = request.context;
    exports.apply(own, context);
    if (directory_.empty())
        return;
    context.cwd = directory_.starts_with('/') ? directory_ : current_directory() + "/" + directory_;
    for (std::string& variable : context.environment)
        if (variable.starts_with("PWD="))
            variable = "PWD=" + context.cwd;
}

Request RequestFlags::finish_again() {
    sizes_.finish(request);
    const Context earlier = request.context;
    set_folder_and_environment(earlier.environment);
    request.context.login_environment |= earlier.login_environment;
    return request;
}

Request RequestFlags::finish() {
    sizes_.finish(request);
    Context& context = request.context;
    if (directory_.empty())
        context.cwd = current_directory();
    std::vector<std::string> own;
    for (char** variable = environ; *variable; ++variable)
        own.emplace_back(*variable);
    set_folder_and_environment(own);

    context.umask = umask(0);
    umask(context.umask);
    for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
        rlimit limit{};
        getrlimit(resource, &limit);
        context.rlimits.push_back(static_cast<int64_t>(
            unpassed_limits.contains(resource) ? limit.rlim_max : limit.rlim_cur));
        context.rlimits.push_back(static_cast<int64_t>(limit.rlim_max));
    }
    return request;
}

} // namespace corral::cli
