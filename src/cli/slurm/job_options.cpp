#include "cli/slurm/job_options.h"

#include "base/error_code.h"
#include "base/error_place.h"
#include "base/host.h"
#include "base/hostlist.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/variables.h"
#include "cli/slurm/leniency.h"
#include "cli/slurm_syntax.h"
#include "job/limit_names.h"

#include <algorithm>
#include <map>

namespace corral::cli::slurm {
namespace {

/// One option, on its way to being corral's flags.
struct Translation {
    void set(std::string_view flag, const std::string& text) const {
        asked.override_memory([&] { flags.set(flag, text); }, true);
    }
    void note(const std::string& notice) const {
        std::vector<std::string>& notices = asked.request.notes.notices;
        if (std::ranges::count(notices, notice) == 0)
            notices.push_back(notice);
    }
    int sockets() const { return parse_count(all.last("sockets-per-node").value_or("1"), 1, 64); }

    Launching command;
    const Given& given;
    const Arguments& all;
    Flags& flags;
    RequestFlags& asked;
};

bool names_this_node(const std::string& list) {
    const std::string host = host_name();
    return !list.empty() && list.find('/') == std::string::npos &&
           std::ranges::any_of(expand_hostlist(list), [&](const std::string& name) {
               return name == host || name == cut(host, '.').first || name == "localhost";
           });
}

/// A script may come from another site, but who types a node's name means this one.
void take_nodelist(const Translation& option) {
    if (option.given.value.empty() || names_this_node(option.given.value))
        return;
    if (option.given.place.empty())
        fail(ErrorKind::InvalidArgument, ErrorCode::NoSuchNode,
             "there is no node {} here (this is {})", option.given.value, host_name());
    option.note(format("--nodelist has no effect here: the job runs on {}", host_name()));
}

void take_exclude(const Translation& option) {
    if (names_this_node(option.given.value))
        fail(ErrorKind::InvalidArgument, ErrorCode::SeveralNodes,
             "--exclude names this node, and corral runs on one node");
}

void take_tres_per_task(const Translation& option) {
    for (std::string item : split(option.given.value, ',')) {
        std::ranges::replace(item, '=', ':');
        item.starts_with("cpu:") ? option.set("cpus-per-task", item.substr(4))
                                 : option.set("gpus-per-task", GpuWish::parse_gres(item).text());
    }
}

void take_ntasks_per_socket(const Translation& option) {
    const int tasks = parse_count(option.given.value, 1, most_tasks) * option.sockets();
    if (option.all.has("sockets-per-node") && !option.all.has("ntasks") &&
        !option.all.has("ntasks-per-node"))
        option.set("ntasks", std::to_string(tasks));
    else
        option.note("--ntasks-per-socket has no effect here");
}

/// srun's words for where a stream goes are the names of files for a script.
void take_file(const Translation& option) {
    const std::string& name = option.given.value;
    const bool is_word = name == "all" || name == "journal" || to_integer<int>(name);
    option.set(option.given.name, lowercase(name) == "none"             ? "none"
                                  : is_word && option.command == Sbatch ? "./" + name
                                                                        : name);
}

void take_propagate(const Translation& option) {
    const std::vector<std::string> names = split(lowercase(option.given.value), ',');
    for (const std::string& name : names)
        if (name != "true" && name != "all" && name != "none" &&
            std::ranges::count(limit_names, name) == 0)
            fail_invalid("\"{}\" is not ALL, NONE or a limit like STACK", name);
    option.asked.unpassed_limits.clear();
    // Slurm knows no limit after this one.
    for (int resource = 0; resource <= RLIMIT_AS && names[0] != "true" && names[0] != "all";
         ++resource)
        if (std::ranges::count(names, limit_names.at(static_cast<size_t>(resource))) == 0)
            option.asked.unpassed_limits.insert(resource);
}

void take_memory(const Translation& option) {
    if (option.given.name == "mem" && lowercase(option.given.value) == "auto")
        return option.set("mem", "auto");
    const Bytes size = parse_mebibytes(option.given.value);
    // None for each CPU is Slurm's way to set no limit.
    if (size == Bytes(0) && option.given.name == "mem-per-cpu")
        option.asked.request.resources.memory = option.asked.request.resources.memory_per_cpu = {};
    else
        option.set(option.given.name, format("{}B", size.count()));
}

void take_mail_type(const Translation& option) {
    const auto [known, unknown] = sort_mail_types(option.given.value);
    option.set("mail-type", known);
    if (!unknown.empty())
        option.note(format("--mail-type={} is no event, and has no effect",
                           ellipsize(printable(unknown), 60)));
}

void take_count(const Translation& option) {
    option.set(option.given.name, plain_number(option.given.value));
}

std::string hook_path(const std::string& typed) {
    return lowercase(typed) == "none" ? ""
           : typed.starts_with('/')   ? typed
                                      : current_directory() + "/" + typed;
}

using Take = void (*)(const Translation&);
using Taken = const Translation&;

/// The options that work, but are not simply corral's flag of the same name.
Take special_case(std::string_view name) {
    static const std::map<std::string_view, Take> cases{
        {"accel-bind",
         [](Taken it) {
             if (it.given.value.find('g') != std::string::npos)
                 it.set("gpu-bind", "closest");
         }},
        {"array",
         [](Taken it) {
             if (!it.given.value.empty())
                 it.set("array", plain_array(it.given.value));
         }},
        {"cpus-per-task", take_count},
        {"deadline",
         [](Taken it) {
             it.asked.request.queueing.deadline = parse_future_moment(it.given.value, wall_now());
         }},
        {"dependency", [](Taken it) { it.set("dependency", plain_dependency(it.given.value)); }},
        {"error", take_file},
        {"exclude", take_exclude},
        // --exclusive=user and its like still share the node.
        {"exclusive",
         [](Taken it) {
             if (it.given.value == "true" || it.given.value == "exclusive" || it.given.value == "1")
                 it.set("exclusive", "true");
         }},
        {"export",
         [](Taken it) {
             it.set("export", it.given.value);
             it.asked.exports.keeps_quotes = it.given.place.find("line ") == std::string::npos;
         }},
        {"external-launcher",
         [](Taken it) {
             it.set("overlap", "true");
             it.set("mpi", "none");
         }},
        {"get-user-env", [](Taken it) { it.set("get-user-env", "true"); }},
        {"gpus-per-socket",
         [](Taken it) {
             GpuWish wish = GpuWish::parse(it.given.value);
             wish.count *= it.sockets();
             it.set("gpus", wish.text());
         }},
        {"gres", [](Taken it) { it.set("gres", plain_gres(it.given.value)); }},
        {"input", take_file},
        {"mail-type", take_mail_type},
        {"mem", take_memory},
        {"mem-per-cpu", take_memory},
        {"mincpus",
         [](Taken it) {
             it.asked.request.resources.least_cpus =
                 parse_count(plain_number(it.given.value), 1, CpuSet::capacity);
         }},
        {"nice",
         [](Taken it) {
             it.set("nice",
                    it.given.value.empty()
                        ? "true"
                        : it.given.value.substr(0, it.given.value.find_last_not_of(",.: ") + 1));
         }},
        {"nodelist", take_nodelist},
        {"nodes", [](Taken it) { it.set("nodes", plain_nodes(it.given.value)); }},
        {"ntasks", take_count},
        {"ntasks-per-node", take_count},
        {"ntasks-per-core",
         [](Taken it) {
             if (it.all.last("cpus-per-task").value_or("1") == "1")
                 it.set("threads-per-core", it.given.value);
         }},
        {"ntasks-per-socket", take_ntasks_per_socket},
        {"open-mode",
         [](Taken it) {
             const std::string& how = it.given.value;
             it.set("open-mode", how == "a" ? "append" : how == "t" ? "truncate" : lowercase(how));
         }},
        {"output", take_file},
        {"preserve-env", [](Taken it) { it.asked.request.keeps_task_count = true; }},
        {"propagate", take_propagate},
        {"signal",
         [](Taken it) {
             it.set("signal", it.given.value + (it.given.value.ends_with('@') ? "0" : ""));
         }},
        {"task-epilog",
         [](Taken it) { it.asked.request.hooks.epilog = hook_path(it.given.value); }},
        {"task-prolog",
         [](Taken it) { it.asked.request.hooks.prolog = hook_path(it.given.value); }},
        {"time",
         [](Taken it) { it.set("time", format("{}us", parse_minutes(it.given.value).count())); }},
        {"time-min",
         [](Taken it) { it.asked.request.queueing.least_time = parse_minutes(it.given.value); }},
        {"tres-bind",
         [](Taken it) { it.set("gpu-bind", std::string(cut(it.given.value, ':').second)); }},
        {"tres-per-task", take_tres_per_task},
        {"unbuffered", [](Taken it) { it.asked.request.streams.unbuffered = true; }},
        {"wait",
         [](Taken it) {
             if (it.command == Sbatch)
                 it.set("wait", it.given.value);
             else if (const Usec wait = parse_time_span(it.given.value); wait > 0us)
                 it.asked.request.wait_for_tasks = wait;
         }},
    };
    const auto found = cases.find(name);
    return found == cases.end() ? nullptr : found->second;
}

/// They are only recorded, or the commands themselves look for them.
constexpr std::string_view no_flags_of_corrals[] = {
    "bell",    "epilog",   "extra",  "gid",   "ignore-pbs", "mcs-label",
    "no-bell", "parsable", "prolog", "quiet", "uid",        "wckey"};

/// By scontrol, squeue or sacct, as they were given.
constexpr std::string_view shown_again[] = {
    "chdir",  "contiguous", "core-spec", "delay-boot", "exclude",         "extra",
    "gres",   "mcs-label",  "network",   "nodelist",   "ntasks-per-node", "prefer",
    "reboot", "switches",   "tmp",       "wckey"};

/// Whether it asks only for what corral does anyway.
bool asks_for_nothing(const Given& given) {
    const std::string value = lowercase(given.value);
    return given.name == "oom-kill-step" ? value != "0" : value == "none" || value == "0";
}

void translate(const Option& option, const Translation& it) {
    if (option.use == Use::Noted && !asks_for_nothing(it.given))
        it.note(format("--{} has no effect here", option.name()));
    if (std::ranges::count(shown_again, option.name()) > 0)
        set_variable(it.asked.request.notes.other_flags, option.name(),
                     it.given.value.substr(0, 512));
    if (option.use != Use::Works || std::ranges::count(no_flags_of_corrals, option.name()) > 0)
        return;
    try {
        const Take special = special_case(option.name());
        special ? special(it) : it.set(option.name(), it.given.value);
    } catch (const BadValue&) {
        throw;
    } catch (const Error& error) {
        if (error.code() != ErrorCode::None)
            throw;
        throw BadValue(option.name(), error.what());
    }
}

constexpr std::pair<std::string_view, std::string_view> flag_variables[] = {
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"dependency", "SLURM_JOB_DEPENDENCY"},
    {"distribution", "SLURM_DISTRIBUTION"},
    {"export", "SLURM_EXPORT_ENV"},
    {"gpu-bind", "SLURM_GPU_BIND"},
    {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
    {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
    {"mem-bind", "SLURM_MEM_BIND"},
    {"mem-per-gpu", "SLURM_MEM_PER_GPU"},
    {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"open-mode", "SLURM_OPEN_MODE"},
    {"overcommit", "SLURM_OVERCOMMIT"},
};

} // namespace

void apply_job_options(Launching command, const Arguments& given, Flags& flags,
                       RequestFlags& asked) {
    const std::vector<Option> table = job_options(command);
    for (const Given& each : given.options) {
        const auto option = std::ranges::find(table, each.name, &Option::name);
        if (option != table.end())
            with_place(each.place, [&] {
                translate(*option, {command, each, given, flags, asked});
            });
    }
    if (Resources& resources = asked.request.resources; given.has("overcommit"))
        resources.least_cpus =
            std::max(resources.least_cpus.value_or(1), resources.cpus_per_task.value_or(1));
}

void refuse_heterogeneous(const std::vector<std::string>& words) {
    if (std::ranges::count(words, ":") > 0)
        fail(ErrorKind::Unsupported, ErrorCode::SeveralNodes,
             "corral runs on one node, and has no heterogeneous jobs");
}

void add_flag_variables(const Flags& flags, Request& request) {
    std::vector<std::string>& environment = request.context.environment;
    // Those of the job that this command runs in say nothing of the new one.
    const bool inherited = !environment_or("SLURM_JOB_ID", "").empty();
    for (const auto& row : flag_variables) {
        std::optional<std::string> value = flags.given(row.first);
        if (value && row.first == "open-mode")
            value->resize(1);
        if (value && !(row.first == "export" && uppercase(*value) == "ALL"))
            set_variable(environment, row.second, value == "true" ? "1" : *value);
        else if (inherited)
            unset_variable(environment, row.second);
    }
    if (request.hooks.login_profile)
        set_variable(environment, "SLURM_GET_USER_ENV", "1");
    else if (inherited)
        unset_variable(environment, "SLURM_GET_USER_ENV");
    request.notes.submit_directory = current_directory();
}

} // namespace corral::cli::slurm
