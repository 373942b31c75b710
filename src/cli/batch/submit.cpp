#include "cli/batch/submit.h"

#include "base/error_place.h"
#include "base/program.h"
#include "base/random.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/batch/directives.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/run/own_streams.h"
#include "cli/slurm/job_options.h"
#include "cli/table.h"
#include "job/index_set.h"

#include <set>

namespace corral::cli {
namespace {

std::string read_input(const std::string& path) {
    return read_named_file(path, static_cast<size_t>(largest_script.count()));
}

Value options_of(const std::vector<std::string>& command, const Request& request,
                 const Batch& batch) {
    Value options = changed_from_default(batch);
    const Value asked = changed_from_default(request);
    for (const auto& [key, value] : asked.object())
        options.set(key, value);
    return options.set("command", to_value(command));
}

/// Adds those of the NAME=value strings whose name the environment lacks.
void add_missing(const std::vector<std::string>& variables, std::vector<std::string>& environment) {
    std::set<std::string> names;
    for (const std::string& variable : environment)
        names.emplace(cut(variable, '=').first);
    for (const std::string& variable : variables)
        if (variable.find('=') != std::string::npos &&
            names.emplace(cut(variable, '=').first).second)
            environment.push_back(variable);
}

} // namespace

void add_batch_flags(Flags& flags, RequestFlags& asked, Batch& batch, bool& wait) {
    asked.add_task_flags(flags);
    asked.add_resource_flags(flags);
    flags.option("-a,--array", "INDICES",
                 "One job for each, like 1-100, 0-90:10 or 1,3,7; %N runs N at once",
                 [&batch](const std::string& text) {
                     ArraySpec::parse(text);
                     batch.array = text;
                 });
    flags.flag("--requeue", "Run it again if the node goes down under it",
               [&batch](const std::string& text) { batch.requeue = parse_boolean(text); });
    flags.flag("--no-requeue", "Never run it twice, not even on request",
               [&batch](const std::string&) { batch.requeue = false; });
    flags.flag("-W,--wait", "Return when it has ended, with its exit status", wait);
}

std::optional<Id> submit_batch(Invocation& invocation, const std::vector<std::string>& command,
                               const Request& request, Batch batch, bool test_only,
                               Narrator& narrator) {
    batch.token = random_name(); // Which makes the call safe to repeat.
    validate(command, request);
    validate(batch);
    named_descriptors(command, true);
    if (const auto obstacle = preflight(invocation.mode, command, request, &batch))
        fail_invalid("{}", obstacle->message);

    const Value options = options_of(command, request, batch);
    if (test_only) {
        foretell(invocation, options, request, narrator);
        return std::nullopt;
    }
    return NodeClient(invocation).submit(options);
}

int announce_job(Invocation& invocation, const std::optional<Id>& id, bool wait) {
    if (id)
        print(id->text() + "\n");
    if (!id || !wait)
        return 0;
    const View ended = NodeClient(invocation).wait(*id);
    if (ended.record.state != State::Completed)
        complain(format("{} {}", id->title(), state_and_reason(ended)));
    return ended.record.exit_status();
}

SubmitCommand::SubmitCommand(Invocation& invocation)
    : flags("corral submit [OPTIONS] SCRIPT|- [ARGUMENT...]",
            "Queues a copy of a script, and prints the job's id. It reads #SBATCH lines as "
            "sbatch does; these flags win over them."),
      invocation_(invocation) {
    add_batch_flags(flags, asked, batch, wait);
    flags.option("--wrap", "COMMAND", "Run that under /bin/sh, in place of a script",
                 [](const std::string&) {});
    flags.option("--export-file", "FILE", "Variables, each ended by a NUL, in place of yours",
                 export_file_);
    flags.flag("--get-user-env", "Add the variables of a fresh login shell",
               asked.request.hooks.login_profile);
    invocation.add_global_flags(flags);
    flags.examples("corral submit job.sh\n"
                   "corral submit --array 1-100%8 -t 2h sweep.sh\n"
                   "corral submit --dependency afterok:42 --wrap 'tar -czf all.tgz out'");
}

void SubmitCommand::load(std::vector<std::string> command, const std::optional<std::string>& wrap) {
    if (wrap.has_value() != command.empty())
        fail_invalid("name one script, or - for stdin, or give --wrap COMMAND");
    command_ = wrap ? std::vector<std::string>{"wrap", *wrap} : std::move(command);
    batch.script = wrap ? "#!/bin/sh\nshift\n" + *wrap + "\n" : read_input(command_[0]);
    wraps_ = wrap.has_value();
    if (command_[0] == "-")
        command_[0] = "stdin";
}

Arguments SubmitCommand::gather(const Arguments& command_line) {
    Arguments later{options_of_environment(job_options(slurm::Sbatch), command_line), {}};
    later.options.insert(later.options.end(), command_line.options.begin(),
                         command_line.options.end());
    Directives directives;
    with_place(command_[0], [&] {
        interpreter_of(batch.script);
        if (!wraps_)
            directives = read_directives(batch.script, !later.has("ignore-pbs"));
    });
    for (Given& each : directives.given) {
        each.place = format("{}: {}", command_[0], each.place);
        if (each.name == "notify") // sbatch's table lacks it.
            with_place(each.place, [&] { flags.set(each.name, each.value); });
    }
    asked.request.notes.notices = std::move(directives.notices);
    later.options.insert(later.options.begin(), directives.given.begin(), directives.given.end());
    return later;
}

void SubmitCommand::fill_environment(Context& context) const {
    if (!export_file_.empty()) {
        // Only what --export names goes with them.
        if (!flags.given("export"))
            context.environment.clear();
        context.login_environment = true;
        const bool is_descriptor = to_integer<int>(export_file_).has_value();
        add_missing(split(read_input((is_descriptor ? "/dev/fd/" : "") + export_file_), '\0'),
                    context.environment);
    }
}

std::optional<Id> SubmitCommand::submit(Narrator& narrator) {
    invocation_.require_local("submit");
    refuse_under_slurm("submit jobs there with sbatch");
    Request request = asked.finish();
    fill_environment(request.context);
    slurm::add_flag_variables(flags, request);
    return submit_batch(invocation_, command_, request, batch, asked.test_only, narrator);
}

int submit_command(Invocation& invocation) {
    // The command line is read twice: it names the script, and then it wins over the script.
    SubmitCommand first(invocation);
    const std::vector<std::string> script = first.flags.parse_until_command(invocation.arguments);

    SubmitCommand command(invocation);
    command.load(script, first.flags.given("wrap"));
    apply_job_options(slurm::Sbatch, command.gather({}), command.flags, command.asked);
    command.asked.override_memory([&] { command.flags.parse_until_command(invocation.arguments); },
                                  false);
    Narrator narrator;
    return announce_job(invocation, command.submit(narrator), command.wait);
}

} // namespace corral::cli
