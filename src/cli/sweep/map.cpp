// corral map.
#include "base/text.h"
#include "base/variables.h"
#include "cli/commands.h"
#include "cli/run/launcher.h"
#include "cli/slurm_syntax.h"
#include "cli/sweep/earlier_sweep.h"
#include "protocol/stream_plan.h"
#include "protocol/sweep.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace corral::cli {
namespace {

/// What the feeder has beyond its commands' limits.
constexpr Bytes feeder_memory = mebibyte * 32;

/// The CPUs that a sweep could have now; or if there are none, those that it could ever have.
int available_cpus(NodeClient& node, const std::optional<Id>& job) {
    if (job)
        return node.status(*job).record.cpus.count();
    const NodeReport report = node.node();
    const CpuSet usable = report.topology.cpus - report.reserved_cpus;
    CpuSet free = usable;
    for (const NodeReport::Holder& holder : report.holders)
        free = free - holder.cpus;
    return std::min((free.empty() ? usable : free).count(),
                    report.max_cpus_per_user.value_or(most_tasks));
}

/// The flags were each command's; the step needs as much for each slot.
void multiply_out(Request& request, int slots) {
    Resources& asked = request.resources;
    EachCommand& each = request.each_command;
    asked.sweep = true;
    asked.ntasks = slots;
    if (asked.memory_per_cpu && !asked.memory)
        asked.memory =
            *std::exchange(asked.memory_per_cpu, std::nullopt) * asked.cpus_per_task.value_or(1);
    if (asked.memory > Bytes(0)) {
        each.memory = asked.memory;
        asked.memory = std::min(*asked.memory, pebibyte) * slots + feeder_memory;
    }
    if ((each.swap = asked.swap))
        asked.swap = std::min(*asked.swap, pebibyte) * slots;
    each.pids = std::exchange(asked.pids, std::nullopt);
    if (asked.gpus)
        *asked.gpus *= slots;
}

/// Makes the commands the feeder's stdin.
void connect_input(const std::string& path, Request& request) {
    if (path == "-" && request.detach)
        fail_invalid("a detached sweep needs its commands in a file");
    if (path == "-")
        return;
    const Fd file(
        check(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY), "cannot read {}", path));
    struct stat status {};
    fstat(file.get(), &status);
    if (S_ISDIR(status.st_mode))
        fail_with_errno(EISDIR, "cannot read " + path);
    if (!request.detach) {
        check(dup2(file.get(), STDIN_FILENO), "cannot read {}", path);
        return;
    }
    const std::string absolute = S_ISREG(status.st_mode) ? std::filesystem::canonical(path) : "";
    if (absolute.empty() || absolute.find('\\') != std::string::npos)
        fail_invalid("a detached sweep needs its commands in a regular file, without a "
                     "backslash in its name");
    request.streams.input = "\\" + absolute; // Which keeps a % in it from being expanded.
}

bool is_per_command(const std::string& pattern) {
    return expand_file_name(pattern, {}, 0) != expand_file_name(pattern, {}, 1);
}

void tell_feeder(Request& request, std::string_view option, const std::string& value) {
    set_variable(request.context.environment, format("{}{}", sweep::option_prefix, option), value);
}

/// Patterns that name a file for each command are the feeder's to open, not the step's.
void hand_over_output(Request& request) {
    Streams& streams = request.streams;
    if (streams.error.empty() && is_per_command(streams.output))
        streams.error = streams.output;
    for (const auto& [option, pattern] :
         {std::pair{"OUTPUT", &streams.output}, {"ERROR", &streams.error}})
        tell_feeder(request, option, is_per_command(*pattern) ? std::exchange(*pattern, {}) : "");
}

void replace_stdin(const std::string& text) {
    const Fd file(check(memfd_create("commands", MFD_CLOEXEC), "cannot hold the commands"));
    write_all(file.get(), text);
    check(lseek(file.get(), 0, SEEK_SET), "cannot hold the commands");
    check(dup2(file.get(), STDIN_FILENO), "cannot hold the commands");
}

class MapCommand {
public:
    explicit MapCommand(Invocation& invocation);

    /// Gives the arguments that are no flags.
    std::vector<std::string> read(const std::vector<std::string>& arguments) {
        return flags_.parse(arguments);
    }
    /// Those of an earlier sweep, but for what was about that run alone.
    std::vector<std::string> read_earlier(const std::vector<std::string>& arguments);
    const std::optional<Id>& resumed() const { return resumed_; }
    int run(const std::vector<std::string>& files, const TypedSweep& typed);

private:
    Invocation& invocation_;
    Flags flags_;
    RequestFlags asked_;
    Launcher launcher_;
    std::optional<int> slots_;
    std::optional<Id> resumed_;
    std::optional<Usec> total_time_;
};

MapCommand::MapCommand(Invocation& invocation)
    : invocation_(invocation),
      flags_("corral map [OPTIONS] FILE|-",
             "Runs each line as a shell command, in a cgroup and with a record of its own. CPUs, "
             "memory, GPUs and time are for each command. With %a in -o or -e, each has its own "
             "file."),
      launcher_(invocation) {
    flags_.option("-j,--jobs", "N", "Commands at once (default: as many as there are CPUs for)",
                  [this](const std::string& text) { slots_ = parse_count(text, 1, most_tasks); });
    flags_.option("--retries", "N", "Try a command that fails N times more",
                  [this](const std::string& text) {
                      asked_.request.each_command.retries = parse_count(text, 0, 1000);
                  });
    flags_.option("--resume", "ID",
                  "Skip the commands that this earlier sweep completed. Without FILE, take its "
                  "file and flags",
                  [this](const std::string& text) { resumed_ = Id::parse(text); });
    flags_.option("--total-time", "TIME", "Time limit of the whole sweep",
                  [this](const std::string& text) { total_time_ = parse_time_limit(text); });
    asked_.add_job_flags(flags_);
    asked_.add_label_flags(flags_);
    asked_.inherit_open_mode(invocation.enclosing_job());
    launcher_.add_flags(flags_);
    flags_.examples("corral map -j 8 --mem 2G -t 10min -o logs/%a.out commands.txt\n"
                    "seq 100 | sed 's/^/echo /' | corral map -\n"
                    "corral map --resume 42 --mem 4G");
}

std::vector<std::string> MapCommand::read_earlier(const std::vector<std::string>& arguments) {
    std::vector<std::string> files = read(arguments);
    asked_.request.queueing.dependency.clear();
    asked_.request.queueing.begin.reset();
    asked_.request.queueing.hold = false;
    return files;
}

int MapCommand::run(const std::vector<std::string>& files, const TypedSweep& typed) {
    if (files.size() != 1)
        fail_invalid("name one file of commands, or - for stdin");
    Request request = asked_.finish();
    join_job(request, invocation_.enclosing_job());
    request.each_command.time_limit = std::exchange(request.time_limit, total_time_);
    if (request.name.empty())
        request.name = files[0] == "-" ? "map" : files[0].substr(files[0].rfind('/') + 1);
    connect_input(files[0], request);
    NodeClient node(invocation_);
    if (!slots_ && request.resources.gpus > 0)
        fail_invalid("with --gpus or --gpu-mem, say how many commands run at once (-j)");
    if (!slots_)
        slots_ = std::clamp(available_cpus(node, request.job) /
                                request.resources.cpus_per_task.value_or(1),
                            1, most_tasks);
    multiply_out(request, *slots_);

    std::vector<std::string> feeder{internal_program(std::string(feeder_program)),
                                    format("--jobs={}", *slots_)};
    tell_feeder(request, "NAME", request.name);
    tell_feeder(request, "FILE", files[0] == "-" ? "stdin" : files[0]);
    hand_over_output(request);
    if (resumed_) {
        feeder.push_back(format("{}{}", resume_flag, find_ended_sweep(node, *resumed_).id));
        request.streams.append = true;
    }
    // What was typed is for the record alone, and not for the command line that anyone can read.
    request.rank_commands = {feeder};
    typed.append_to(feeder);
    return launcher_.launch(feeder, std::move(request), asked_);
}

} // namespace

int map_command(Invocation& invocation) {
    MapCommand command(invocation);
    std::vector<std::string> files = command.read(invocation.arguments);
    if (!files.empty() || !command.resumed())
        return command.run(files, {current_directory(), invocation.arguments});

    NodeClient node(invocation);
    const Record earlier = find_ended_sweep(node, *command.resumed());
    TypedSweep typed = TypedSweep::of(earlier).value();
    if (typed.folder.empty())
        fail_invalid("--resume: the record of {} does not name its file, so name it",
                     earlier.title());
    check(chdir(typed.folder.c_str()), "cannot change to {}, where {} was started", typed.folder,
          earlier.title());
    setenv("PWD", typed.folder.c_str(), 1);
    MapCommand again(invocation);
    files = again.read_earlier(typed.arguments);
    again.read(invocation.arguments);
    if (files == std::vector<std::string>{"-"})
        replace_stdin(recall_input(node, earlier));
    typed.arguments.insert(std::ranges::find(typed.arguments, "--"), invocation.arguments.begin(),
                           invocation.arguments.end());
    return again.run(files, typed);
}

} // namespace corral::cli
