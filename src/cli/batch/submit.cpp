// corral submit.
#include "base/program.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/batch/batch_flags.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/run/foresight.h"
#include "cli/run/own_streams.h"
#include "cli/table.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::cli {
namespace {

/// The flags, and the object that they fill in.
struct SubmitFlags {
    explicit SubmitFlags(Invocation& invocation) {
        invocation.add_global_flags(flags);
        flags.examples("corral submit job.sh\n"
                       "corral submit --array 1-100%8 -t 2h sweep.sh\n"
                       "corral submit --dependency afterok:42 --wrap 'tar -czf all.tgz out'");
    }

    Flags flags{"corral submit [OPTIONS] SCRIPT|- [ARGUMENT...]",
                "Queues a copy of a script, and prints the job's id. It reads #SBATCH lines as "
                "sbatch does;\nthese flags win over them."};
    BatchFlags asked{flags};
};

std::string read_script(const std::string& path) {
    const Fd file = path == "-" ? Fd::duplicate(STDIN_FILENO)
                                : Fd(check(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY),
                                           "cannot read {}", path));
    try {
        return read_all(file.get(), static_cast<size_t>(largest_script.count()));
    } catch (const Error& error) {
        fail(error.kind(), "{}: {}", path, error.what());
    }
}

void apply_script(BatchFlags& asked, const std::string& name) {
    int line = 0;
    try {
        interpreter_of(asked.batch.script);
        Directives directives = read_directives(asked.batch.script);
        for (const Directive& directive : directives.given) {
            line = directive.line;
            asked.apply(directive);
        }
        asked.notices = std::move(directives.notices);
    } catch (const Error& error) {
        fail(error.kind(), "{}: {}{}", name, line > 0 ? format("line {}: ", line) : "",
             error.what());
    }
}

Value options_of(const std::vector<std::string>& command, const Request& request,
                 const Batch& batch) {
    Value options = changed_from_default(batch);
    const Value asked = changed_from_default(request);
    for (const auto& [key, value] : asked.object())
        options.set(key, value);
    return options.set("command", to_value(command));
}

} // namespace

int submit_command(Invocation& invocation) {
    // The command line is read twice: it names the script, and then it wins over the script.
    SubmitFlags first(invocation);
    std::vector<std::string> command = first.asked.apply(invocation.arguments);
    if (first.asked.wrap.has_value() != command.empty())
        fail_invalid("name one script, or - for stdin, or give --wrap COMMAND");
    invocation.require_local("submit");
    refuse_under_slurm("submit jobs there with sbatch");

    SubmitFlags given(invocation);
    BatchFlags& asked = given.asked;
    if (first.asked.wrap) {
        command = {"wrap", *first.asked.wrap};
        asked.batch.script = "#!/bin/sh\nshift\n" + *first.asked.wrap + "\n";
    } else {
        asked.batch.script = read_script(command[0]);
        command[0] = command[0] == "-" ? "stdin" : command[0];
        apply_script(asked, command[0]);
    }
    for (const Directive& directive : directives_of_environment()) {
        try {
            asked.apply(directive);
        } catch (const Error& error) {
            fail(error.kind(), "an SBATCH_* variable: {}", error.what());
        }
    }
    asked.apply(invocation.arguments);
    const Request request = asked.finish();
    asked.batch.token = random_name(); // Which makes the call safe to repeat.
    validate(command, request);
    validate(asked.batch);
    named_descriptors(command, true);
    if (const auto obstacle = foresee(invocation.mode, command, request, &asked.batch))
        fail_invalid("{}", obstacle->message);

    NodeClient node(invocation);
    const Value options = options_of(command, request, asked.batch);
    const Id id =
        Id::parse(node.call("Submit", [&](bus::Message& call) { call.append_options(options); })
                      .read()
                      .string());
    print(id.text() + "\n");
    if (!asked.wait)
        return 0;
    const View ended = node.wait(id);
    if (ended.record.state != State::Completed)
        complain(format("{} {}", id.title(), state_and_reason(ended)));
    return ended.record.exit_status();
}

} // namespace corral::cli
