// corral wait, cancel, signal, suspend, resume and update.
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "job/signal_names.h"

namespace corral::cli {
namespace {

/// The ids on the command line, or the jobs that --name and --me pick out.
class Selection {
public:
    Selection(Invocation& invocation, Flags& flags) : node_(invocation) {
        flags.option("-n,--name", "NAME", "Your jobs of that name", name_);
        flags.flag("--me", "All your jobs", mine_);
        invocation.add_global_flags(flags);
    }

    NodeClient& node() { return node_; }

    /// One that fails does not stop the others.
    int each(const std::vector<std::string>& words, const std::function<int(const Id&)>& act) {
        int worst = 0;
        for (const Id& id : resolve(words)) {
            try {
                worst = std::max(worst, act(id));
            } catch (const Error& error) {
                if (words.empty() && error.kind() == ErrorKind::NotFound)
                    continue; // It has ended by itself since it was listed.
                complain(error.what());
                worst = std::max(worst, exit_corral_failed);
            }
        }
        return worst;
    }

    int call(const std::vector<std::string>& words, const char* method,
             const NodeClient::Arguments& more = {}) {
        return each(words, [&](const Id& id) {
            node_.call(method, [&](bus::Message& request) {
                request.append("s", id.text().c_str());
                if (more)
                    more(request);
            });
            return 0;
        });
    }

private:
    std::vector<Id> resolve(const std::vector<std::string>& words) {
        if (words.empty() == (name_.empty() && !mine_))
            fail_invalid("give either ids, or --name or --me");
        std::vector<Id> ids = parse_ids(words);
        if (!ids.empty())
            return ids;
        // Newest first, so that a waiting job does not start because an older one was cancelled.
        for (const View& view : node_.list(std::nullopt, true))
            if (!view.record.id.is_step() && (name_.empty() || view.record.name == name_))
                ids.insert(ids.begin(), view.record.id);
        if (ids.empty() && !name_.empty())
            fail(ErrorKind::NotFound, "you have no job named \"{}\" (see \"corral list\")", name_);
        return ids;
    }

    NodeClient node_;
    std::string name_;
    bool mine_ = false;
};

int simple_command(Invocation& invocation, const std::string& name, const char* method,
                   const char* summary) {
    Flags flags("corral " + name + " [OPTIONS] ID...", summary);
    Selection selection(invocation, flags);
    flags.examples(format("corral {0} 42 43.1\ncorral {0} --name train", name));
    return selection.call(flags.parse(invocation.arguments), method);
}

} // namespace

int cancel_command(Invocation& invocation) {
    return simple_command(invocation, "cancel", "Cancel",
                          "Ends jobs or steps: SIGTERM, and SIGKILL after the grace.");
}

int suspend_command(Invocation& invocation) {
    return simple_command(
        invocation, "suspend", "Suspend",
        "Freezes jobs or steps. They keep their resources, and their clock stops.");
}

int resume_command(Invocation& invocation) {
    return simple_command(invocation, "resume", "Resume", "Lets suspended jobs or steps go on.");
}

int signal_command(Invocation& invocation) {
    Flags flags("corral signal [OPTIONS] SIGNAL ID...",
                "Sends a signal to each task's process group.");
    Selection selection(invocation, flags);
    flags.examples("corral signal USR1 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    if (words.empty())
        fail_invalid("name a signal, as in \"corral signal USR1 42\"");
    const int signal = parse_signal(words[0]);
    return selection.call({words.begin() + 1, words.end()}, "Signal",
                          [&](bus::Message& request) { request.append("i", signal); });
}

int update_command(Invocation& invocation) {
    Flags flags("corral update [OPTIONS] ID...",
                "Changes the time limit or the name of jobs or steps.");
    Value changes;
    flags.option("-t,--time", "TIME", "New time limit, counted from the start; 0 for none",
                 [&](const std::string& text) {
                     changes.set("time_limit_usec", parse_time_limit(text).count());
                 });
    flags.option("-J,--job-name", "NAME", "New name",
                 [&](const std::string& text) { changes.set("name", text); });
    Selection selection(invocation, flags);
    flags.examples("corral update -t 8h 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    if (changes.is_null())
        fail_invalid("say what to change: --time or --job-name");
    return selection.call(words, "Update",
                          [&](bus::Message& request) { request.append_options(changes); });
}

int wait_command(Invocation& invocation) {
    Flags flags("corral wait [OPTIONS] ID...",
                "Waits for jobs or steps to end, and exits with the highest of their statuses.");
    bool json = false;
    flags.flag("--json", "Print their records", json);
    Selection selection(invocation, flags);
    flags.examples("corral wait $(corral run -d ./long-task)");
    Value records = Value::Array();
    const int status = selection.each(flags.parse(invocation.arguments), [&](const Id& id) {
        const View ended = selection.node().wait(id);
        if (ended.record.state != State::Completed)
            complain(format("{} {}", id.title(), state_and_reason(ended)));
        records.push(ended.json);
        return ended.record.exit_status();
    });
    if (json)
        print_json(records);
    return status;
}

} // namespace corral::cli
