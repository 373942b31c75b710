// corral wait, cancel, signal, suspend, resume, hold, release, requeue and update.
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/jobs/update_flags.h"
#include "cli/table.h"
#include "job/signal_names.h"

#include <algorithm>

namespace corral::cli {
namespace {

/// The ids on the command line, or the jobs that --name and --me pick out.
class Selection {
public:
    Selection(Invocation& invocation, Flags& flags) : node_(invocation) {
        flags.option("-n,--name", "NAME", "Your jobs of that name", name_);
        flags.flag("--me", "All your jobs", mine_);
        flags.option("-u,--user", "USER", "All that user's jobs",
                     [this](const std::string& text) { user_ = parse_user(text); });
        invocation.add_global_flags(flags);
    }

    /// Without ids, only the jobs that pass this test are picked.
    void prefer(std::function<bool(const View&)> test) { preferred_ = std::move(test); }

    NodeClient& node() { return node_; }

    /// One that fails does not stop the others.
    int each(const std::vector<Id>& ids, const std::function<int(const Id&)>& act) {
        int worst = 0;
        for (const Id& id : ids) {
            try {
                worst = std::max(worst, act(id));
            } catch (const Error& error) {
                if (picked_ && error.kind() == ErrorKind::NotFound)
                    continue; // It has ended by itself since it was listed.
                complain(error.what());
                worst = std::max(worst, exit_corral_failed);
            }
        }
        return worst;
    }

    int call(const std::vector<Id>& ids, const char* method,
             const NodeClient::Arguments& more = {}) {
        return each(ids, [&](const Id& id) {
            node_.call(method, [&](bus::Message& request) {
                request.append("s", id.text().c_str());
                if (more)
                    more(request);
            });
            return 0;
        });
    }

    std::vector<Id> resolve(const std::vector<std::string>& words) {
        if (words.empty() == (name_.empty() && !mine_ && !user_))
            fail_invalid("give either ids, or --name, --me or --user");
        std::vector<Id> ids = parse_ids(words);
        if (!ids.empty())
            return ids;
        // Newest first, so that a waiting job does not start because an older one was cancelled.
        // An array stands for its elements.
        picked_ = true;
        bool named = false;
        node_.list({.mine = !user_ || mine_}, [&](const View& view) {
            const Record& record = view.record;
            if (record.id.is_step() || (!name_.empty() && record.name != name_) ||
                (user_ && record.uid != user_))
                return;
            named = true;
            if (preferred_ ? preferred_(view) : !record.array_job)
                ids.push_back(record.id);
        });
        std::ranges::reverse(ids);
        if (!named && !name_.empty())
            fail(ErrorKind::NotFound, "you have no job named \"{}\" (see \"corral list\")", name_);
        return ids;
    }

private:
    NodeClient node_;
    std::function<bool(const View&)> preferred_;
    std::optional<uid_t> user_;
    std::string name_;
    bool mine_ = false;
    bool picked_ = false; ///< By flags, and not named.
};

int simple_command(Invocation& invocation, const std::string& name, const char* method,
                   const char* summary, std::function<bool(const View&)> preferred) {
    Flags flags("corral " + name + " [OPTIONS] ID...", summary);
    Selection selection(invocation, flags);
    selection.prefer(std::move(preferred));
    flags.examples(format("corral {0} 42 43_7\ncorral {0} --name train", name));
    return selection.call(selection.resolve(flags.parse(invocation.arguments)), method);
}

bool is_waiting(const View& view) {
    return view.state == "pending";
}

bool has_started(const View& view) {
    return !is_waiting(view) && !view.record.array;
}

} // namespace

int cancel_command(Invocation& invocation) {
    Flags flags("corral cancel [OPTIONS] ID...",
                "Ends jobs or steps: SIGTERM, and SIGKILL after the grace.");
    Selection selection(invocation, flags);
    flags.examples("corral cancel 42 43.1 44_7\ncorral cancel --name train");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    const std::vector<Id> ids = selection.resolve(words);
    // One at a time, each would wait for the disk.
    if (!words.empty() || ids.size() <= 16)
        return selection.call(ids, "Cancel");
    selection.node().cancel_many(ids);
    return 0;
}

int suspend_command(Invocation& invocation) {
    return simple_command(
        invocation, "suspend", "Suspend",
        "Freezes jobs or steps. They keep their resources, and their clock stops.", has_started);
}

int resume_command(Invocation& invocation) {
    return simple_command(invocation, "resume", "Resume", "Lets suspended jobs or steps go on.",
                          has_started);
}

int hold_command(Invocation& invocation) {
    return simple_command(invocation, "hold", "Hold",
                          "Keeps waiting jobs from starting, until \"corral release\".",
                          is_waiting);
}

int release_command(Invocation& invocation) {
    return simple_command(invocation, "release", "Release", "Lets held jobs start.", is_waiting);
}

int requeue_command(Invocation& invocation) {
    Flags flags("corral requeue [OPTIONS] ID...",
                "Ends the run of batch jobs, which then wait again under the same id.");
    bool hold = false;
    flags.flag("--hold", "Have them wait until \"corral release\"", hold);
    Selection selection(invocation, flags);
    selection.prefer(has_started);
    flags.examples("corral requeue 42 43_7\ncorral requeue --hold --name train");
    const std::vector<Id> ids = selection.resolve(flags.parse(invocation.arguments));
    return selection.call(ids, hold ? "RequeueHeld" : "Requeue");
}

int signal_command(Invocation& invocation) {
    Flags flags("corral signal [OPTIONS] SIGNAL ID...",
                "Sends a signal to each task's process group.");
    Selection selection(invocation, flags);
    selection.prefer(has_started);
    flags.examples("corral signal USR1 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    if (words.empty())
        fail_invalid("name a signal, as in \"corral signal USR1 42\"");
    const int signal = parse_signal(words[0]);
    return selection.call(selection.resolve({words.begin() + 1, words.end()}), "Signal",
                          [&](bus::Message& request) { request.append("i", signal); });
}

int update_command(Invocation& invocation) {
    Flags flags("corral update [OPTIONS] ID...",
                "Changes the time limit or the name of jobs or steps; of a waiting job, also what "
                "it asks and waits for.");
    Value changes;
    add_update_flags(flags, changes);
    Selection selection(invocation, flags);
    flags.examples("corral update -t 8h 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    if (changes.is_null())
        fail_invalid(
            "say what to change, like --time or --job-name (see \"corral update --help\")");
    return selection.call(selection.resolve(words), "Update",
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
    const int status =
        selection.each(selection.resolve(flags.parse(invocation.arguments)), [&](const Id& id) {
            const View ended = selection.node().wait(id);
            if (ended.record.state != State::Completed)
                complain(format("{} {}", ended.record.array_job ? ended.record.title() : id.title(),
                                state_and_reason(ended)));
            records.push(ended.json);
            return ended.record.exit_status();
        });
    if (json)
        print_json(records);
    return status;
}

} // namespace corral::cli
