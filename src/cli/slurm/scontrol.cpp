#include "cli/slurm/scontrol.h"

#include "base/directory.h"
#include "base/text.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/node_facts.h"
#include "cli/slurm/reservations.h"
#include "cli/slurm/selection.h"
#include "cli/table.h"
#include "cli/waiting.h"
#include "job/slurm_words.h"

namespace corral::cli::slurm {
namespace {

struct JobVerb {
    std::string_view word;
    size_t least;
    Verb verb;
};

constexpr JobVerb job_verbs[] = {{"hold", 4, Verb::Hold},
                                 {"uhold", 5, Verb::Hold},
                                 {"release", 3, Verb::Release},
                                 {"requeue", 3, Verb::Requeue},
                                 {"requeuehold", 8, Verb::RequeueHeld},
                                 {"suspend", 2, Verb::Suspend},
                                 {"resume", 3, Verb::Resume}};

int write_script(NodeClient& node, const std::vector<std::string>& words) {
    if (words.size() < 2 || words.size() > 3 || !abbreviates(words[0], "batch_script", 5))
        return bare_error("give \"scontrol write batch_script JOB [FILE]\"");
    const Id job = JobSpec::parse(words[1]).first_id();
    const std::string script = node.call("GetScript", job).read().string();
    const std::string path = words.size() == 3 ? words[2] : format("slurm-{}.sh", words[1]);
    if (path != "-")
        replace_file(path, script, 0600);
    print(path == "-" ? script : format("batch script for job {} written to {}\n", words[1], path));
    return 0;
}

int list_pids(NodeClient& node, const std::vector<std::string>& words) {
    const SlurmSelection selection(parse_specs(
        words.empty() || words[0] == "*" ? std::vector<std::string>() : std::vector{words[0]}));
    std::string text;
    for (const Row& step : current_rows(node, selection, false))
        for (const pid_t pid : step.pids())
            text += format("{:<8} {:<8} {:<8} {:<7} {:<8}\n", pid, step.record->id.job().text(),
                           slurm_step_name(*step.record), "-", "-");
    if (text.empty())
        return bare_error("No job steps exist on this node.");
    print("PID      JOBID    STEPID   LOCALID GLOBALID\n" + text);
    return 0;
}

int await_job(Invocation& invocation, const std::vector<std::string>& words) {
    const Id job = JobSpec::parse(words.at(0)).first_id();
    NodeClient node(invocation);
    await_state(invocation, job, [&] { return node.status(job).state != "pending"; });
    return node.status(job).alive ? 0 : bare_error(format("Job {} no longer running", words[0]));
}

int run_scontrol(Invocation& invocation, const Arguments& given) {
    if (given.rest.empty())
        return bare_error("name what to do, as in \"scontrol show job\" (see \"scontrol --help\")");
    const std::string& verb = given.rest[0];
    const std::vector<std::string> rest(given.rest.begin() + 1, given.rest.end());
    take_identity(given);
    NodeClient node(invocation);
    if (abbreviates(verb, "show", 3))
        return show_entity(node, given, rest);
    if (abbreviates(verb, "update", 1))
        return names_reservation(rest) ? change_reservation(node, ReservationVerb::Update, rest)
                                       : update_entity(node, rest);
    if (abbreviates(verb, "create", 2))
        return change_reservation(node, ReservationVerb::Create, rest);
    if (abbreviates(verb, "delete", 3))
        return change_reservation(node, ReservationVerb::Delete, rest);
    if (abbreviates(verb, "top", 3))
        return rest.empty() ? bare_error("too few arguments for keyword:" + verb)
                            : put_on_top(node, rest);
    if (abbreviates(verb, "listpids", 1))
        return list_pids(node, rest);
    if (abbreviates(verb, "write", 5))
        return write_script(node, rest);
    for (const JobVerb& each : job_verbs)
        if (abbreviates(verb, each.word, each.least))
            return rest.empty() ? bare_error("too few arguments for keyword:" + verb)
                                : act_on_jobs(node, rest, each.verb);
    if (abbreviates(verb, "wait_job", 2) && !rest.empty())
        return await_job(invocation, rest);
    if (abbreviates(verb, "ping", 3))
        print(format("Slurmctld(primary) at {} is UP\n", NodeFacts(node.node()).name));
    else if (abbreviates(verb, "reconfigure", 3))
        node.call("Reload");
    else if (abbreviates(verb, "version", 4) || abbreviates(verb, "help", 2))
        return run_slurm_command("scontrol", {verb.starts_with('h') ? "--help" : "--version"});
    else
        return bare_error(format("invalid keyword: {} (see \"scontrol --help\")", verb));
    return 0;
}

} // namespace

bool abbreviates(std::string_view typed, std::string_view word, size_t least) {
    return typed.size() >= least && word.starts_with(lowercase(typed));
}

int bare_error(std::string_view message) {
    std::fprintf(stderr, "%s\n", printable(message).c_str());
    return 1;
}

Command scontrol() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"scontrol [OPTIONS] VERB ...",
            "Shows and changes jobs and the node.\n\n"
            "  show job|step|node|partition|reservation|licenses [NAME]\n"
            "  show config|hostnames|hostlist\n"
            "  update JobId=ID KEY=VALUE...\n"
            "  update NodeName=NAME State=DRAIN|RESUME [Reason=TEXT]\n"
            "  create|update|delete ReservationName=NAME [KEY=VALUE...]\n"
            "  top ID...\n"
            "  hold|release|requeue|requeuehold|suspend|resume|wait_job|listpids ID...\n"
            "  write batch_script ID [FILE]\n"
            "  ping|reconfigure|version", {
        {"all", 'a', Nothing, Ignored},
        {"clusters cluster", 'M', Value, Ignored},
        {"details", 'd', Nothing, Works, "Show a job's CPUs too"},
        {"federation", 0, Nothing, Ignored},
        {"future", 'F', Nothing, Ignored},
        {"hide", 0, Nothing, Ignored},
        {"json", 0, MaybeValue, Works, "Print Slurm's JSON"},
        {"local", 0, Nothing, Ignored},
        {"oneliner", 'o', Nothing, Works, "Show each on one line"},
        {"quiet", 'Q', Nothing, Ignored},
        {"sibling", 0, Nothing, Ignored},
        {"uid", 'u', Value, Works, "For root: act as that user"},
        {"verbose", 'v', Nothing, Ignored},
        {"yaml", 0, MaybeValue, Works, "The same, as YAML"},
    }, run_scontrol};
    // clang-format on
}

} // namespace corral::cli::slurm
