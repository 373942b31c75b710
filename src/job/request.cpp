#include "job/request.h"

#include "base/error.h"
#include "job/dependency.h"
#include "job/mpi_mode.h"

#include <sys/resource.h>

#include <algorithm>
#include <cctype>
#include <csignal>

namespace corral {
namespace {

/// Above the 6 MiB that execve takes at the most.
constexpr Bytes largest_command = mebibyte * 8;
constexpr size_t longest_comment = 1024;
constexpr size_t longest_gpu_type = 128;
constexpr size_t longest_notice = 512;
constexpr size_t longest_binding = 64 << 10;

template <class T>
void require_range(const char* flag, const std::optional<T>& value, T least, T most) {
    if (value && (*value < least || *value > most))
        fail_invalid("{} must be from {} to {}, not {}", flag, least, most, *value);
}

void validate_streams(const Streams& streams) {
    for (const std::string* path : {&streams.input, &streams.output, &streams.error})
        require_text("a file name", *path, longest_path);
    if (streams.pty && (streams.label || !streams.input.empty() || !streams.error.empty() ||
                        streams.output == "journal"))
        fail_invalid("--pty cannot be combined with --label, --input, --error or -o journal");
}

size_t size_for_exec(const std::vector<std::string>& strings) {
    size_t size = 0;
    for (const std::string& string : strings) {
        require_text("an argument or variable", string, SIZE_MAX);
        size += string.size() + 1;
    }
    return size;
}

size_t size_of_command(const std::vector<std::string>& command) {
    if (command.empty() || command[0].empty())
        fail_invalid("name a command to run");
    return size_for_exec(command);
}

void validate_commands(const std::vector<std::string>& command, const Request& request) {
    const Resources& asked = request.resources;
    const std::optional<int> ranks = asked.sweep ? 1 : asked.ntasks; // A sweep's is its feeder.
    if (!request.rank_commands.empty() &&
        (asked.allocate || std::ssize(request.rank_commands) != ranks))
        fail_invalid("rank_commands needs a step with ntasks, and a command for each rank");
    size_t size = size_of_command(command) + size_for_exec(request.context.environment);
    for (const std::vector<std::string>& each : request.rank_commands)
        size += size_of_command(each);
    if (size > static_cast<size_t>(largest_command.count()))
        fail(ErrorKind::LimitExceeded, "the arguments and environment exceed {}", largest_command);
}

void validate_notes(const Notes& notes) {
    require_text("the folder of the submission", notes.submit_directory, longest_path);
    require_range("--ntasks-per-node", notes.ntasks_per_node, 1, most_tasks);
    if (notes.notices.size() > most_notices)
        fail(ErrorKind::LimitExceeded, "a job may have {} notices at the most", most_notices);
    for (const std::string& notice : notes.notices)
        require_text("a notice", notice, longest_notice);
    require_text("the submit line", notes.submit_line.value_or(""), longest_submit_line);
    validate_other_flags(notes.other_flags);
    validate_labels(notes.labels);
    parse_mail_events(notes.mail.events);
    parse_mail_addresses(notes.mail.addresses);
}

void validate_context(const Context& context) {
    require_text("the working directory", context.cwd, longest_path);
    if (!context.cwd.empty() && context.cwd[0] != '/')
        fail_invalid("the working directory {} is not an absolute path", context.cwd);
    require_range("umask", std::optional(context.umask), 0U, 0777U);
    if (context.rlimits.size() % 2 != 0 || context.rlimits.size() > 2 * RLIM_NLIMITS)
        fail_invalid("rlimits must be at most {} pairs of a soft and a hard limit",
                     int{RLIM_NLIMITS});
}

void validate_sweep(const Request& request) {
    const EachCommand& each = request.each_command;
    require_range("--retries", std::optional(each.retries), 0, 1000);
    validate_time_limit(each.time_limit.value_or(0us));
    require_range("--mem", each.memory, mebibyte, pebibyte);
    require_range("--swap", each.swap, Bytes(0), pebibyte);
    require_range("--pids", each.pids, 1, most_pids);
    if (request.resources.sweep && (request.resources.allocate || request.streams.pty))
        fail_invalid("a sweep cannot be an allocation or have a terminal");
}

} // namespace

template Value to_value(const Request&, Nulls);
template Request from_value(const Value&);

BindingRequest Resources::binding() const {
    return {task_count(), cpus_per_task, CpuBind::parse(cpu_bind), MemBind::parse(mem_bind),
            parse_distribution(distribution)};
}

void require_text(const char* what, const std::string& text, size_t longest) {
    if (text.size() > longest)
        fail(ErrorKind::LimitExceeded, "{} is longer than {} bytes", what, longest);
    if (text.find('\0') != std::string::npos)
        fail_invalid("{} holds a NUL byte", what);
}

void validate_resources(const Resources& asked) {
    require_range("--ntasks", asked.ntasks, 1, most_tasks);
    require_range("--cpus-per-task", asked.cpus_per_task, 1, CpuSet::capacity);
    require_range("--mincpus", asked.least_cpus, 1, CpuSet::capacity);
    require_range("--threads-per-core", asked.threads_per_core, 1, 64);
    require_range("--gpus", asked.gpus, 0, 1024);
    require_range("--pids", asked.pids, 1, most_pids);
    require_range("--swap", asked.swap, Bytes(0), pebibyte);
    require_range("--mem-per-cpu", asked.memory_per_cpu, mebibyte, gibibyte * 65536);
    if (asked.memory != Bytes(0))
        require_range("--mem", asked.memory, mebibyte, pebibyte);
    if (asked.memory && asked.memory_per_cpu)
        fail_invalid("--mem and --mem-per-cpu cannot be combined");
    if (asked.memory_grows && (asked.memory_per_cpu || asked.memory == Bytes(0)))
        fail_invalid("--mem auto cannot be combined with --mem-per-cpu, or with all the memory");
    if (asked.memory_grows && asked.sweep)
        fail_invalid("--mem auto is not for a sweep (give each command's size, or no --mem)");
    require_range("--gpu-mem", asked.gpu_memory, mebibyte, gibibyte * 65536);
    if (asked.gpu_memory && asked.gpus != asked.share_count())
        fail_invalid("--gpu-mem is a share of one GPU, so --gpus can only be 1");
    if (asked.exclusive && asked.overlap)
        fail_invalid("--exclusive and --overlap cannot be combined");
    if (asked.pids && *asked.pids < asked.task_count())
        fail_invalid("--pids {} leaves no room for {} tasks", *asked.pids, asked.task_count());
    for (const std::string* text :
         {&asked.cpu_bind, &asked.mem_bind, &asked.gpu_bind, &asked.distribution})
        require_text("a binding", *text, longest_binding);
    asked.binding();
    GpuBind::parse(asked.gpu_bind);
    if (asked.gpu_type.size() > longest_gpu_type || printable(asked.gpu_type) != asked.gpu_type)
        fail_invalid("a GPU's type is a name like a100, of up to {} letters", longest_gpu_type);
}

void validate_labels(const Labels& labels) {
    Labels::fields(labels, [](const char* name, const std::optional<std::string>& label) {
        require_text(name, label.value_or(""), longest_name);
    });
    parse_licenses(labels.licenses.value_or(""));
}

void validate_other_flags(const std::vector<std::string>& flags) {
    if (flags.size() > most_other_flags)
        fail(ErrorKind::LimitExceeded, "a job may have {} other flags at the most",
             most_other_flags);
    for (const std::string& flag : flags)
        require_text("a flag", flag, longest_comment);
}

void validate_queueing(const Queueing& queueing) {
    Dependency::parse(queueing.dependency);
    require_text("the comment", queueing.comment.value_or(""), longest_comment);
    for (const std::optional<Usec> moment : {queueing.begin, queueing.deadline})
        if (moment && (*moment < 0us || *moment > wall_now() + longest_duration))
            fail_invalid("--{} must be within the next 100 years",
                         moment == queueing.begin ? "begin" : "deadline");
    validate_time_limit(queueing.least_time.value_or(0us));
}

void require_plain_name(const char* what, const std::string& name) {
    constexpr size_t longest = 64;
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
    };
    if (name.empty() || name.size() > longest || !std::ranges::all_of(name, is_plain))
        fail_invalid("the name of {} is up to {} letters, digits, dots, \"-\" and \"_\"", what,
                     longest);
}

void validate_name(const std::string& name) {
    require_text("the name", name, longest_name);
}

void validate_time_limit(Usec limit) {
    if (limit < 0us || limit > longest_duration)
        fail_invalid("--time must be from 0 to 100 years");
}

void validate(const std::vector<std::string>& command, const Request& request) {
    if (request.job && request.job->is_step())
        fail_invalid("--jobid takes a job like {}, not a step", request.job->job());
    if (request.job && request.resources.allocate)
        fail_invalid("an allocation is a job of its own, and cannot join {}", request.job->title());
    if (request.job && (request.queueing.defers() || request.queueing.nice != 0))
        fail_invalid(
            "--dependency, --begin, --hold and --nice are for a new job, and this would be "
            "a step of {} (use \"corral submit\")",
            request.job->title());
    validate_queueing(request.queueing);
    validate_name(request.name);
    validate_time_limit(request.time_limit.value_or(0us));
    validate_time_limit(request.wait_for_tasks.value_or(0us));
    for (const std::string* hook : {&request.hooks.prolog, &request.hooks.epilog})
        require_text("a task's prolog or epilog", *hook, longest_path);
    require_range("--signal", request.warning.signal, 1, SIGRTMAX);
    if (request.warning.lead < 0us || request.warning.lead > longest_duration)
        fail_invalid("--signal cannot come after the time limit");
    require_text("--mpi", request.mpi, longest_name);
    parse_mpi_mode(request.mpi);
    validate_resources(request.resources);
    validate_sweep(request);
    validate_streams(request.streams);
    validate_commands(command, request);
    validate_context(request.context);
    validate_notes(request.notes);
}

} // namespace corral
