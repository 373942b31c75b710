// corral wait, cancel, signal, suspend, resume, hold, release, requeue and update.
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/jobs/selection.h"
#include "cli/jobs/update_flags.h"
#include "cli/table.h"
#include "job/signal_names.h"

#include <algorithm>

namespace corral::cli {
namespace {

/// An array stands for its elements.
bool is_no_element(const View& view) {
    return !view.record.array_job;
}

bool is_waiting(const View& view) {
    return view.state == "pending";
}

bool has_started(const View& view) {
    return !is_waiting(view) && !view.record.array;
}

/// The ids on the command line, or the jobs that --name, --me and --user pick out.
class JobCommand {
public:
    /// Flags pick only the jobs that pass this test.
    using Test = bool (*)(const View&);

    JobCommand(Invocation& invocation, Flags& flags, Test applies)
        : node(invocation), applies_(applies) {
        flags.option("-n,--name", "NAME", "Your jobs of that name",
                     [this](const std::string& text) {
                         selection_.names.assign(text.empty() ? 0 : 1, text);
                     });
        flags.flag("--me", "All your jobs", selection_.mine);
        flags.option("-u,--user", "USER", "All that user's jobs", [this](const std::string& text) {
            selection_.users = std::set{parse_user(text)};
        });
        invocation.add_global_flags(flags);
    }

    std::vector<Target> targets(const std::vector<std::string>& words) {
        if (words.empty() != selection_.has_filters())
            fail_invalid("give either ids, or --name, --me or --user");
        std::vector<Target> named;
        for (const std::string& id : split_ids(words))
            named.push_back(Target::parse(id));
        return words.empty() ? pick() : named;
    }

    /// Gives the exit status.
    int control(Verb verb, const std::vector<std::string>& words, const Value& options = {}) {
        int status = 0;
        for (const Refused& refused : node.control(verb, targets(words), options))
            status = std::max(status, report(refused.error()));
        return status;
    }

    int report(const Error& error) const {
        if (selection_.has_filters() && has_moved_on(error))
            return 0;
        complain(error.what());
        return exit_corral_failed;
    }

    NodeClient node;

private:
    /// Whether a job was refused only because a later listing would not have picked it.
    bool has_moved_on(const Error& error) const {
        if (error.code() == ErrorCode::NotPending)
            return applies_ == is_waiting;
        if (error.code() == ErrorCode::Pending)
            return applies_ == has_started;
        return error.code() == ErrorCode::Ending ||
               (error.kind() == ErrorKind::NotFound && error.code() != ErrorCode::BadDependency);
    }

    /// Newest first, so that a waiting job does not start because an older one was cancelled.
    std::vector<Target> pick() {
        selection_.mine = selection_.mine || !selection_.users;
        std::vector<Target> picked;
        bool any = false;
        node.list(selection_.listing(), [&](const View& view) {
            if (view.record.id.is_step() || !selection_.admits(view.record))
                return;
            any = true;
            if (applies_(view))
                picked.emplace_back(view.record.id);
        });
        if (!any && !selection_.names.empty())
            fail(ErrorKind::NotFound, "you have no job named \"{}\" (see \"corral list\")",
                 selection_.names[0]);
        std::ranges::reverse(picked);
        return picked;
    }

    Test applies_;
    Selection selection_;
};

int simple_command(Invocation& invocation, Verb verb, const char* summary,
                   JobCommand::Test applies) {
    Flags flags(format("corral {} [OPTIONS] ID...", name_of(verb)), summary);
    JobCommand command(invocation, flags, applies);
    flags.examples(format("corral {0} 42 43_7\ncorral {0} --name train", name_of(verb)));
    return command.control(verb, flags.parse(invocation.arguments));
}

} // namespace

int cancel_command(Invocation& invocation) {
    Flags flags("corral cancel [OPTIONS] ID...",
                "Ends jobs or steps: SIGTERM, and SIGKILL after the grace.");
    JobCommand command(invocation, flags, is_no_element);
    flags.examples("corral cancel 42 43.1 44_7 '45_[1-5,9]'\ncorral cancel --name train");
    return command.control(Verb::Cancel, flags.parse(invocation.arguments));
}

int suspend_command(Invocation& invocation) {
    return simple_command(
        invocation, Verb::Suspend,
        "Freezes jobs or steps. They keep their resources, and their clock stops.", has_started);
}

int resume_command(Invocation& invocation) {
    return simple_command(invocation, Verb::Resume, "Lets suspended jobs or steps go on.",
                          has_started);
}

int hold_command(Invocation& invocation) {
    return simple_command(invocation, Verb::Hold,
                          "Keeps waiting jobs from starting, until \"corral release\".",
                          is_waiting);
}

int release_command(Invocation& invocation) {
    return simple_command(invocation, Verb::Release, "Lets held jobs start.", is_waiting);
}

int requeue_command(Invocation& invocation) {
    Flags flags("corral requeue [OPTIONS] ID...",
                "Ends the run of batch jobs, which then wait again under the same id.");
    bool hold = false;
    flags.flag("--hold", "Have them wait until \"corral release\"", hold);
    JobCommand command(invocation, flags, has_started);
    flags.examples("corral requeue 42 43_7\ncorral requeue --hold --name train");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    return command.control(hold ? Verb::RequeueHeld : Verb::Requeue, words);
}

int signal_command(Invocation& invocation) {
    Flags flags("corral signal [OPTIONS] SIGNAL ID...",
                "Sends a signal to each task's process group.");
    JobCommand command(invocation, flags, has_started);
    flags.examples("corral signal USR1 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    if (words.empty())
        fail_invalid("name a signal, as in \"corral signal USR1 42\"");
    return command.control(Verb::Signal, {words.begin() + 1, words.end()},
                           to_value(SignalOptions{parse_signal(words[0])}));
}

int update_command(Invocation& invocation) {
    Flags flags("corral update [OPTIONS] ID...",
                "Changes the time limit or the name of jobs or steps; of a waiting job, also what "
                "it asks and waits for.");
    Value changes;
    add_update_flags(flags, changes);
    JobCommand command(invocation, flags, is_no_element);
    flags.examples("corral update -t 8h 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    if (changes.is_null())
        fail_invalid(
            "say what to change, like --time or --job-name (see \"corral update --help\")");
    return command.control(Verb::Update, words, changes);
}

int wait_command(Invocation& invocation) {
    Flags flags("corral wait [OPTIONS] ID...",
                "Waits for jobs or steps to end, and exits with the highest of their statuses.");
    bool json = false;
    flags.flag("--json", "Print their records", json);
    JobCommand command(invocation, flags, is_no_element);
    flags.examples("corral wait $(corral run -d ./long-task)");
    Value records = Value::Array();
    int status = 0;
    for (const Target& target : command.targets(flags.parse(invocation.arguments))) {
        try {
            if (target.elements)
                fail_invalid("cannot wait for {}: name the array, or one element", target.title());
            const View ended = command.node.wait(target.id);
            if (ended.record.state != State::Completed)
                complain(format("{} {}",
                                ended.record.array_job ? ended.record.title() : target.title(),
                                state_and_reason(ended)));
            records.push(ended.json);
            status = std::max(status, ended.record.exit_status());
        } catch (const Error& error) {
            status = std::max(status, command.report(error));
        }
    }
    if (json)
        print_json(records);
    return status;
}

} // namespace corral::cli
