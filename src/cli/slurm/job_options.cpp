#include "cli/slurm/job_options.h"

#include "base/error_code.h"
#include "base/error_place.h"
#include "base/host.h"
#include "base/hostlist.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/variables.h"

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

using Take = void (*)(const Translation&);
using Taken = const Translation&;

/// The options that work, but are not simply corral's flag of the same name.
Take special_case(std::string_view name) {
    static const std::map<std::string_view, Take> cases{
        {"exclude", take_exclude},
        // --exclusive=user and its like still share the node.
        {"exclusive",
         [](Taken it) {
             if (it.given.value == "true" || it.given.value == "exclusive" || it.given.value == "1")
                 it.set("exclusive", "true");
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
        {"nodelist", take_nodelist},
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
        {"tres-bind",
         [](Taken it) { it.set("gpu-bind", std::string(cut(it.given.value, ':').second)); }},
        {"tres-per-task", take_tres_per_task},
        // The commands themselves look for these.
        {"ignore-pbs", [](Taken) {}},
        {"parsable", [](Taken) {}},
        {"quiet", [](Taken) {}},
    };
    const auto found = cases.find(name);
    return found == cases.end() ? nullptr : found->second;
}

/// Whether it asks only for what corral does anyway.
bool asks_for_nothing(const Given& given) {
    const std::string value = lowercase(given.value);
    if (given.name == "propagate")
        return value != "none";
    return given.name == "oom-kill-step" ? value != "0" : value == "none" || value == "0";
}

void translate(const Option& option, const Translation& it) {
    if (option.use == Use::Noted && !asks_for_nothing(it.given))
        it.note(format("--{} has no effect here", option.name()));
    if (option.use != Use::Works)
        return;
    const Take special = special_case(option.name());
    special ? special(it) : it.set(option.name(), it.given.value);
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
            with_place(each.place, [&] { translate(*option, {each, given, flags, asked}); });
    }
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
        if (value)
            set_variable(environment, row.second, value == "true" ? "1" : *value);
        else if (inherited)
            unset_variable(environment, row.second);
    }
    request.notes.submit_directory = current_directory();
}

} // namespace corral::cli::slurm
