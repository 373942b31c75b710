// scontrol update, and the verbs that act on jobs.
#include "base/text.h"
#include "cli/jobs/update_flags.h"
#include "cli/run/size_flags.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/node_facts.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm_syntax.h"

#include <unistd.h>

#include <algorithm>
#include <map>

namespace corral::cli::slurm {
namespace {

struct Setting {
    std::string typed;
    std::string value;
};
/// By their keys in lower case.
using Settings = std::map<std::string, Setting>;

/// Slurm's keys, in lower case, and the flags of "corral update".
constexpr std::pair<std::string_view, std::string_view> update_keys[] = {
    {"arraytaskthrottle", "throttle"},
    {"comment", "comment"},
    {"cpuspertask", "cpus-per-task"},
    {"dependency", "dependency"},
    {"eligibletime", "begin"},
    {"gres", "gpus"},
    {"jobname", "job-name"},
    {"name", "job-name"},
    {"minmemorycpu", "mem-per-cpu"},
    {"minmemorynode", "mem"},
    {"nice", "nice"},
    {"numtasks", "ntasks"},
    {"numcpus", "cpus-per-task"},
    {"mincpusnode", "cpus-per-task"},
    {"account", "account"},
    {"partition", "partition"},
    {"qos", "qos"},
    {"starttime", "begin"},
    {"timelimit", "time"}};

/// Empty if Slurm has no words for it.
std::string slurms_complaint(NodeClient& node, const Id& id, const Error& error) {
    if (error.kind() == ErrorKind::Unsupported)
        return "Requested operation is presently disabled";
    try {
        const View job = node.status(id);
        if (!job.alive)
            return "Job has already finished";
        if (error.kind() == ErrorKind::Busy)
            return job.state == "pending" ? "Job is pending execution"
                                          : "Job is no longer pending execution";
    } catch (const Error& unseen) {
        return unseen.kind() == ErrorKind::AccessDenied ? "Invalid user id"
                                                        : "Invalid job id specified";
    }
    return error.kind() == ErrorKind::AccessDenied ? "Access/permission denied" : "";
}

/// One that fails does not stop the others.
int for_each_job(NodeClient& node, const std::vector<Id>& ids,
                 const std::function<void(const Id&)>& act) {
    int status = 0;
    for (const Id& id : ids) {
        try {
            act(id);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Unavailable)
                throw;
            status = 1;
            say_error(error.what());
            if (const std::string complaint = slurms_complaint(node, id, error); !complaint.empty())
                bare_error(format("{} for job {}", complaint,
                                  id.is_command() ? format("{}_{}", id.job(), id.command_number())
                                                  : id.text()));
        }
    }
    return status;
}

/// Ids, "JobId=7" and "Name=train".
std::vector<Id> named_jobs(NodeClient& node, const std::vector<std::string>& words) {
    std::vector<Id> ids;
    for (const std::string& word : words) {
        const auto [key, value] = cut(word, '=');
        if (lowercase(key).ends_with("name") && !value.empty()) {
            for (const Row& row : current_rows(
                     node, Selection({{{"name", std::string(value)}, {"me", "true"}}, {}}), false))
                if (!row.is_step())
                    ids.push_back(row.record->id);
            continue;
        }
        for (const JobSpec& spec : parse_specs({value.empty() ? word : std::string(value)}))
            std::ranges::copy(spec.ids(), std::back_inserter(ids));
    }
    return ids;
}

/// Slurm keeps these for administrators, so a script may count on their refusal.
void require_root(const char* corrals_command) {
    if (getuid() != 0)
        fail(ErrorKind::AccessDenied,
             "scontrol keeps that for root, but \"corral {}\" lets a job's owner do it",
             corrals_command);
}

/// "+30" and "-30" count from the limit that it has.
std::string new_time_limit(const View& job, std::string text) {
    const char sign = text.starts_with('+') || text.starts_with('-') ? text[0] : '\0';
    const Usec given =
        std::chrono::ceil<std::chrono::minutes>(parse_time_limit(text.substr(sign ? 1 : 0)));
    const std::optional<Usec> old = job.record.time_limit;
    if (sign && (!old || (sign == '-' && given >= *old)))
        fail_invalid("Job time limit cannot be changed by {}", text);
    const Usec limit = sign == '+' ? *old + given : sign == '-' ? *old - given : given;
    if (job.state != "pending" && old && (limit == 0us || limit > *old))
        require_root("update --time");
    return format("{}s", limit / 1s);
}

/// The value as corral's flag takes it.
std::string translated_value(const View& job, const std::string& key, const Settings& settings) {
    const std::string& value = settings.at(key).value;
    if (key == "numcpus" || key == "mincpusnode") {
        const int tasks = settings.contains("numtasks")
                              ? parse_count(settings.at("numtasks").value, 1, most_tasks)
                              : job.record.ntasks;
        return std::to_string((parse_count(value, 1, CpuSet::capacity) + tasks - 1) / tasks);
    }
    return key == "timelimit" ? new_time_limit(job, value)
           : key == "gres"    ? GpuWish::parse_gres(value).text()
                              : value;
}

Value changes_for(const View& job, const Settings& settings) {
    Flags flags("corral update", "");
    Value changes;
    add_update_flags(flags, changes);
    for (const auto& [key, setting] : settings) {
        const auto* known =
            std::ranges::find(update_keys, key, [](const auto& row) { return row.first; });
        if (known == std::end(update_keys))
            fail_invalid("Update of this parameter is not supported: {}", setting.typed);
        flags.set(known->second, translated_value(job, key, settings));
    }
    return changes;
}

void update_node(NodeClient& node, Settings settings) {
    const std::string state = lowercase(settings["state"].value);
    const std::string& name = settings["nodename"].value;
    const std::string& reason = settings["reason"].value;
    if (name != NodeFacts(node.node()).name && name != "localhost" && uppercase(name) != "ALL")
        fail_invalid("Invalid node name specified");
    if (state != "drain" && state != "down" && state != "resume" && state != "undrain" &&
        state != "idle")
        fail_invalid("Invalid node state specified");
    if (!state.starts_with('d'))
        node.call("Undrain");
    else if (reason.empty())
        fail_invalid("You must specify a reason when DOWNING or DRAINING a node");
    else
        node.call("Drain", [&](bus::Message& call) { call.append("s", reason.c_str()); });
}

} // namespace

int act_on_jobs(NodeClient& node, const std::vector<std::string>& words, const char* method) {
    const std::string_view deed = method;
    return for_each_job(node, named_jobs(node, words), [&](const Id& id) {
        if (deed == "Suspend" || deed == "Resume")
            require_root(deed == "Suspend" ? "suspend" : "resume");
        node.call(method, id);
    });
}

int update_entity(NodeClient& node, const std::vector<std::string>& words) {
    Settings settings;
    std::vector<std::string> jobs;
    for (auto word = words.begin(); word != words.end(); ++word) {
        std::string key = lowercase(cut(*word, '=').first);
        std::string value(cut(*word, '=').second);
        // "job 7" is as good as "JobId=7", and "TimeLimit+=5" as "TimeLimit=+5".
        if (key.size() == word->size() && word + 1 != words.end())
            value = *++word;
        if (key.ends_with('+') || key.ends_with('-')) {
            value.insert(0, 1, key.back());
            key.pop_back();
        }
        if (abbreviates(key, "jobid", 3))
            jobs.push_back(value);
        else
            settings[abbreviates(key, "timelimit", 4) ? "timelimit"
                     : key == "node"                  ? "nodename"
                                                      : key] = {*word, value};
    }
    if (settings.contains("nodename")) {
        try {
            update_node(node, settings);
            return 0;
        } catch (const Error& error) {
            return bare_error(format("slurm_update error: {}", error.what()));
        }
    }
    if (jobs.empty() || settings.empty())
        return bare_error(jobs.empty()
                              ? "No valid entity in update command (give JobId= or NodeName=)"
                              : "No changes specified");
    return for_each_job(node, named_jobs(node, jobs), [&](const Id& id) {
        const Value changes = changes_for(node.status(id), settings);
        node.call("Update", [&](bus::Message& call) {
            call.append("s", id.text().c_str()).append_options(changes);
        });
    });
}

} // namespace corral::cli::slurm
