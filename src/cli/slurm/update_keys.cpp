#include "cli/slurm/update_keys.h"

#include "base/text.h"
#include "cli/jobs/update_flags.h"
#include "cli/run/request_flags.h"
#include "cli/slurm/leniency.h"
#include "cli/slurm/row.h"
#include "cli/slurm_syntax.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

namespace corral::cli::slurm {
namespace {

/// One setting, on its way to being changes.
struct Edit {
    template <class T>
    void set(std::string_view key, const T& changed) const {
        changes.set(key, to_value(changed));
    }

    const std::string& value;
    const Settings& all;
    const View* job;
    /// Those of "corral update", which set `changes`.
    Flags& flags;
    Value& changes;
};
using Edited = const Edit&;

/// "+30" and "-30" count from the limit that it has.
std::string new_time_limit(const View& job, std::string text) {
    const char sign = text.starts_with('+') || text.starts_with('-') ? text[0] : '\0';
    const Usec given =
        std::chrono::ceil<std::chrono::minutes>(parse_time_limit(text.substr(sign ? 1 : 0)));
    const std::optional<Usec> old = job.record.time_limit;
    if (sign && (!old || (sign == '-' && given >= *old)))
        fail_invalid("Job time limit cannot be changed by {}", text);
    const Usec limit = sign == '+' ? *old + given : sign == '-' ? *old - given : given;
    if (getuid() != 0 && job.state != "pending" && old && (limit == 0us || limit > *old))
        throw only_for_root("update --time");
    return format("{}s", limit / 1s);
}

void set_end_time(Edited it) {
    if (!it.job->record.start)
        fail(ErrorKind::Busy, ErrorCode::Pending, "only a job that runs has an end time");
    const Usec limit = parse_future_moment(it.value, wall_now()) - *it.job->record.start +
                       it.job->record.suspended.value_or(0us);
    it.flags.set("time",
                 new_time_limit(*it.job, std::to_string(std::max<int64_t>(limit / 1min, 1))));
}

void set_cpus(Edited it) {
    const int cpus = parse_count(cut(it.value, '-').first, 1, CpuSet::capacity);
    const int tasks = it.all.contains("numtasks")
                          ? parse_count(it.all.at("numtasks").value, 1, most_tasks)
                          : it.job->record.ntasks;
    it.set("cpus_per_task", (cpus + tasks - 1) / tasks);
}

/// A job's own number orders only its user's jobs. An administrator who raises it means more.
void set_priority(Edited it) {
    const bool is_top = uppercase(it.value) == "TOP";
    const int priority = is_top ? usual_priority : parse_count(it.value, 1, INT_MAX);
    it.set("nice", usual_priority - priority);
    if (is_top || (getuid() == 0 && priority > usual_priority))
        it.set("first", true);
}

void set_nodes(Edited it) {
    if (plain_nodes(it.value) != "1")
        fail(ErrorKind::InvalidArgument, ErrorCode::SeveralNodes,
             "corral runs on one node, not on {}", it.value);
}

void set_gpus(Edited it) {
    it.flags.set("gpus", GpuWish::parse_gres(it.value).text());
}

void set_file(Edited it, const char* key) {
    const bool is_word = it.value == "all" || it.value == "journal" || to_integer<int>(it.value);
    it.set(key, (is_word ? "./" : "") + it.value);
}

bool is_yes(Edited it) {
    return lowercase(it.value) == "ok" || parse_boolean(lowercase(it.value));
}

using Editor = void (*)(Edited);

/// The keys that are just a flag of "corral update".
constexpr std::pair<std::string_view, std::string_view> keys_of_flags[] = {
    {"account", "account"},     {"arraytaskthrottle", "throttle"},
    {"comment", "comment"},     {"cpuspertask", "cpus-per-task"},
    {"eligibletime", "begin"},  {"jobname", "job-name"},
    {"licenses", "licenses"},   {"minmemorycpu", "mem-per-cpu"},
    {"minmemorynode", "mem"},   {"name", "job-name"},
    {"nice", "nice"},           {"numtasks", "ntasks"},
    {"partition", "partition"}, {"qos", "qos"},
    {"starttime", "begin"},     {"taskspernode", "ntasks"}};

/// Those that are only recorded, as sbatch's flag is.
constexpr std::pair<std::string_view, std::string_view> recorded_keys[] = {
    {"contiguous", "contiguous"},
    {"corespec", "core-spec"},
    {"delayboot", "delay-boot"},
    {"excnodelist", "exclude"},
    {"extra", "extra"},
    {"mcslabel", "mcs-label"},
    {"mintmpdisknode", "tmp"},
    {"network", "network"},
    {"prefer", "prefer"},
    {"reboot", "reboot"},
    {"reqnodelist", "nodelist"},
    {"switches", "switches"},
    {"wckey", "wckey"}};

const std::map<std::string_view, Editor>& editors() {
    const Editor share = [](Edited it) { it.set("exclusive", !is_yes(it)); };
    static const std::map<std::string_view, Editor> all{
        {"deadline",
         [](Edited it) {
             it.set("deadline_usec",
                    it.value.empty() ? 0us : parse_future_moment(it.value, wall_now()));
         }},
        {"dependency", [](Edited it) { it.set("dependency", plain_dependency(it.value)); }},
        {"endtime", set_end_time},
        {"features", [](Edited it) { it.set("constraint", it.value); }},
        {"gres", set_gpus},
        {"mailtype", [](Edited it) { it.set("mail_type", sort_mail_types(it.value).known); }},
        {"mailuser", [](Edited it) { it.set("mail_user", it.value); }},
        {"mincpusnode",
         [](Edited it) { it.set("least_cpus", parse_count(it.value, 1, CpuSet::capacity)); }},
        {"numcpus", set_cpus},
        {"numnodes", set_nodes},
        {"oversubscribe", share},
        {"priority", set_priority},
        {"reqnodes", set_nodes},
        {"reqprocs", set_cpus},
        {"requeue", [](Edited it) { it.set("requeue", is_yes(it)); }},
        {"reservation", [](Edited it) { it.set("reservation", it.value); }},
        {"reservationname", [](Edited it) { it.set("reservation", it.value); }},
        {"shared", share},
        {"stderr", [](Edited it) { set_file(it, "error"); }},
        {"stdin", [](Edited it) { set_file(it, "input"); }},
        {"stdout", [](Edited it) { set_file(it, "output"); }},
        {"timelimit", [](Edited it) { it.flags.set("time", new_time_limit(*it.job, it.value)); }},
        {"timemin", [](Edited it) { it.set("least_time_usec", parse_minutes(it.value)); }},
        {"tresperjob", set_gpus},
        {"trespernode", set_gpus},
        {"workdir",
         [](Edited it) {
             it.set("cwd",
                    it.value.starts_with('/') ? it.value : current_directory() + "/" + it.value);
         }},
    };
    return all;
}

std::optional<std::string_view> look_up(const auto& table, const std::string& key) {
    for (const auto& [known, flag] : table)
        if (known == key)
            return flag;
    return std::nullopt;
}

} // namespace

Error only_for_root(std::string_view corrals_command) {
    return {ErrorKind::AccessDenied,
            format("scontrol keeps that for root, but \"corral {}\" lets a job's owner do it",
                   corrals_command)};
}

bool depend_on_job(const Settings& settings) {
    return std::ranges::any_of(std::array{"endtime", "numcpus", "reqprocs", "timelimit"},
                               [&](const char* key) { return settings.contains(key); });
}

Value changes_for(const Settings& settings, const View* job) {
    Flags flags("corral update", "");
    Value changes = Value::Object();
    add_update_flags(flags, changes);
    std::vector<std::string> recorded;
    for (const auto& [key, setting] : settings) {
        const Edit edit{setting.value, settings, job, flags, changes};
        const bool is_switch = key == "contiguous" || key == "reboot";
        if (const auto flag = look_up(keys_of_flags, key))
            flags.set(*flag, setting.value);
        else if (const auto name = look_up(recorded_keys, key))
            recorded.push_back(is_switch ? format("{}={}", *name, is_yes(edit))
                                         : format("{}={}", *name, setting.value));
        else if (editors().contains(key))
            editors().at(key)(edit);
        else
            fail_invalid("Update of this parameter is not supported: {}", setting.typed);
    }
    return changes.set("other_flags", to_value(recorded));
}

} // namespace corral::cli::slurm
