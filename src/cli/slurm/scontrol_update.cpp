// scontrol update, and the verbs that act on jobs.
#include "base/text.h"
#include "cli/history/search.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/node_facts.h"
#include "cli/slurm/refusals.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/update_keys.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

namespace corral::cli::slurm {
namespace {

/// As long as Slurm's credentials last, for which it holds a requeued job back.
constexpr Usec pause_after_requeue = 2min;

/// Slurm's words also depend on whose a job is, and on whether it has ended or never was.
class Complaints {
public:
    Complaints(NodeClient& node, const std::vector<Refused>& refusals) {
        std::vector<JobSpec> denied;
        for (const Refused& each : refusals)
            if (each.kind == ErrorKind::AccessDenied)
                denied.push_back(spec_of(each.target));
        if (!denied.empty())
            node.list(SlurmSelection(denied).listing(),
                      [&](const View& view) { owners_[view.record.id] = view.record.uid; });
        std::set<Id> missing;
        for (const Refused& each : refusals)
            if (is_missing(each))
                missing.insert(spec_of(each.target).first_id());
        Search search;
        search.alive = false;
        search.query.jobs_only = true;
        search.run_for(missing, node, [&](const View& view) {
            const Record& job = view.record;
            if (job.array_job && job.array_index)
                ended_.insert(job.array_job->step(0).command(*job.array_index));
            ended_.insert(job.id);
        });
    }

    /// Empty if Slurm has no words for it.
    std::string_view about(const Refused& refused) const {
        if (is_missing(refused))
            return ended_.contains(spec_of(refused.target).first_id())
                       ? "Job has already finished"
                       : words_for(ErrorCode::NoSuchJob);
        if (refused.kind != ErrorKind::AccessDenied)
            return words_for(refused.code);
        return owners_.at(refused.target.id) == getuid() ? "Access/permission denied"
                                                         : "Invalid user id";
    }

private:
    static JobSpec spec_of(const Target& target) { return {{}, target.id, target.elements, {}}; }

    bool is_missing(const Refused& refused) const {
        return refused.code == ErrorCode::NoSuchJob ||
               (refused.kind == ErrorKind::AccessDenied && !owners_.contains(refused.target.id));
    }

    std::map<Id, uid_t> owners_;
    std::set<Id> ended_;
};

/// Gives the exit status.
int report_refusals(NodeClient& node, const std::vector<Refused>& refusals) {
    const Complaints complaints(node, refusals);
    for (const Refused& each : refusals) {
        say_error(each.message);
        if (const std::string_view complaint = complaints.about(each); !complaint.empty())
            bare_error(format("{} for job {}", complaint, label_of(each.target)));
    }
    return refusals.empty() ? 0 : 1;
}

/// Ids, "JobId=7" and "Name=train".
std::vector<JobSpec> named_jobs(NodeClient& node, const std::vector<std::string>& words) {
    std::vector<std::string> ids;
    for (const std::string& word : words) {
        const auto [key, value] = cut(word, '=');
        if (!lowercase(key).ends_with("name") || value.empty()) {
            ids.emplace_back(value.empty() ? std::string_view(word) : value);
            continue;
        }
        const SlurmSelection named(Arguments{{{"name", std::string(value)}, {"me", "true"}}, {}});
        for (const Row& row : current_rows(node, named, false))
            if (!row.is_step())
                ids.push_back(row.raw_id());
    }
    return parse_specs(ids);
}

std::vector<Target> targets_of(const std::vector<JobSpec>& specs) {
    std::vector<Target> targets(specs.size());
    std::ranges::transform(specs, targets.begin(), &JobSpec::target);
    return targets;
}

Refused refusal_of(const Target& target, const Error& error) {
    return {target, error.kind(), error.code(), error.what()};
}

/// Groups the jobs by what is to change, as CBOR, which a setting like TimeLimit=+30 makes differ.
std::map<std::string, std::vector<Target>> plan_update(NodeClient& node,
                                                       const std::vector<JobSpec>& specs,
                                                       const Settings& settings,
                                                       std::vector<Refused>& refusals) {
    if (!depend_on_job(settings))
        return {{to_cbor(changes_for(settings, nullptr)), targets_of(specs)}};

    const SlurmSelection selection(specs);
    std::map<const JobSpec*, std::vector<Row>> rows;
    for (const Row& row : current_rows(node, selection, false))
        for (const JobSpec* spec : selection.specs_about(row))
            if (const auto part = spec->part_of(row); part && !row.is_step())
                rows[spec].push_back(*part);
    std::map<std::string, std::vector<Target>> plan;
    for (const auto& [job, spec] : selection.specs()) {
        std::map<std::string, std::vector<Target>> parts;
        const size_t refused_before = refusals.size();
        for (const Row& row : rows[&spec]) {
            try {
                parts[to_cbor(changes_for(settings, row.view.get()))].push_back(row.target());
            } catch (const Error& error) {
                refusals.push_back(refusal_of(row.target(), error));
            }
        }
        if (rows[&spec].empty())
            refusals.push_back({spec.target(), ErrorKind::NotFound, ErrorCode::NoSuchJob,
                                spec.target().title() + " neither runs nor waits"});
        // An array whose parts all change alike is changed as one.
        if (parts.size() == 1 && refusals.size() == refused_before)
            parts.begin()->second = {spec.target()};
        for (const auto& [values, targets] : parts)
            std::ranges::copy(targets, std::back_inserter(plan[values]));
    }
    return plan;
}

/// The daemon only passes a suspension on, and a script expects to see it in the next squeue. A job
/// that cannot be frozen is not waited for long.
void await_leaving(NodeClient& node, const std::vector<JobSpec>& specs, std::string_view state) {
    const auto is_so = [&](const Row& row) { return !row.is_step() && row.view->state == state; };
    for (Usec pause = 2ms;
         pause < 2s && std::ranges::any_of(current_rows(node, SlurmSelection(specs), false), is_so);
         pause *= 2)
        std::this_thread::sleep_for(pause);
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

int act_on_jobs(NodeClient& node, const std::vector<std::string>& words, Verb verb) {
    const std::vector<JobSpec> specs = named_jobs(node, words);
    const std::vector<Target> targets = targets_of(specs);
    if (verb == Verb::Requeue || verb == Verb::RequeueHeld) {
        const RequeueOptions options{pause_after_requeue, true};
        return report_refusals(node, node.control(verb, targets, to_value(options)));
    }
    if (verb != Verb::Suspend && verb != Verb::Resume)
        return report_refusals(node, node.control(verb, targets));
    if (getuid() == 0) {
        const int status = report_refusals(node, node.control(verb, targets));
        if (status == 0)
            await_leaving(node, specs, verb == Verb::Suspend ? "running" : "suspended");
        return status;
    }
    std::vector<Refused> refusals(targets.size());
    std::ranges::transform(targets, refusals.begin(), [&](const Target& target) {
        return refusal_of(target, only_for_root(name_of(verb)));
    });
    return report_refusals(node, refusals);
}

/// The last to be put first is the first, so the list is taken from its end.
int put_on_top(NodeClient& node, const std::vector<std::string>& words) {
    const std::vector<Target> targets = targets_of(named_jobs(node, words));
    std::vector<Refused> refusals;
    for (auto target = targets.rbegin(); target != targets.rend(); ++target)
        std::ranges::move(node.control(Verb::Update, {*target}, Value().set("first", true)),
                          std::back_inserter(refusals));
    return report_refusals(node, refusals);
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
    // Without an id, a name says which jobs are meant.
    for (const char* key : {"jobname", "name"})
        if (const auto name = jobs.empty() ? settings.extract(key) : Settings::node_type())
            jobs.push_back("Name=" + name.mapped().value);
    if (settings.contains("priority") && settings.at("priority").value == "0") {
        settings.erase("priority");
        if (const int status = act_on_jobs(node, jobs, Verb::Hold); status != 0 || settings.empty())
            return status;
    }
    if (jobs.empty() || settings.empty())
        return bare_error(jobs.empty()
                              ? "No valid entity in update command (give JobId= or NodeName=)"
                              : "No changes specified");
    std::vector<Refused> refusals;
    for (const auto& [values, targets] :
         plan_update(node, named_jobs(node, jobs), settings, refusals))
        std::ranges::move(node.control(Verb::Update, targets, parse_cbor(values)),
                          std::back_inserter(refusals));
    return report_refusals(node, refusals);
}

} // namespace corral::cli::slurm
