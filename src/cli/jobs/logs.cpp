// corral logs.
#include "base/text.h"
#include "cli/commands.h"
#include "cli/jobs/output_files.h"
#include "cli/node_client.h"
#include "cli/table.h"
#include "cli/waiting.h"
#include "job/index_set.h"
#include "job/journal_output.h"
#include "protocol/stream_plan.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

namespace corral::cli {
namespace {

/// Some of a step's output, which can be shown as far as it goes, and then again.
class Source {
public:
    virtual ~Source() = default;
    /// Readable when there may be more.
    virtual int changes() const = 0;
    virtual void show_new() = 0;
};

class Files : public Source {
public:
    explicit Files(const std::vector<std::string>& paths)
        : changes_(check(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "cannot watch files")) {
        for (const std::string& path : paths) {
            files_.emplace_back(
                check(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK),
                      "cannot read {}", path));
            inotify_add_watch(changes_.get(), path.c_str(), IN_MODIFY);
        }
    }

    int changes() const override { return changes_.get(); }

    void show_new() override {
        char buffer[64 << 10];
        while (read(changes_.get(), buffer, sizeof buffer) > 0) {
        }
        for (const Fd& file : files_)
            for (ssize_t count = 0; (count = read(file.get(), buffer, sizeof buffer)) > 0;)
                print({buffer, static_cast<size_t>(count)});
    }

private:
    Fd changes_;
    std::vector<Fd> files_;
};

/// Many users cannot open the files that hold their own entries: journald keeps those apart only on
/// a disk, and from systemd 254 not for the high uids of a directory. So corrald reads for the
/// owner. Nor can such a user watch those files, which leaves only looking again.
class Journal : public Source {
public:
    Journal(NodeClient& node, const Record& step)
        : node_(node), step_(step.id), owner_(step.uid),
          ticks_(check(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                       "cannot make a timer")) {}

    int changes() const override { return ticks_.get(); }

    void show_new() override {
        while (!(last_ = read_on()).text.empty())
            print(last_.text);
        const itimerspec half_a_second{{}, {0, 500'000'000}};
        timerfd_settime(ticks_.get(), 0, &half_a_second, nullptr);
    }

private:
    JournalOutput read_on() {
        if (owner_ != getuid())
            return read_journal_output(step_, owner_, last_.cursor);
        bus::Message reply = node_.call("ReadOutput", [&](bus::Message& request) {
            request.append("ss", step_.text().c_str(), last_.cursor.c_str());
        });
        return {reply.read().string(), reply.read().string()};
    }

    NodeClient& node_;
    Id step_;
    uid_t owner_;
    Fd ticks_;
    JournalOutput last_;
};

int show_event_log(NodeClient& node, const Id& id) {
    const Id job = node.status(id).record.id.job();
    const Value entries = parse_json(node.call("GetStory", job).read().string());
    if (entries.array().empty())
        fail(ErrorKind::NotFound, "the journal no longer has anything about {}", job.title());
    for (const Value& entry : entries.array())
        print(paragraph(format_time(from_value<Usec>(entry["time_usec"]), "%b %d %T "),
                        entry["message"].string(), 16));
    return 0;
}

/// The step itself, or the first of a job or of an array's element.
View find_step(NodeClient& node, const Id& id) {
    View view = node.status(id);
    const Record& record = view.record;
    if (record.array)
        fail_invalid("{} is an array; name one of its elements, like {}_{}", record.title(),
                     record.id, IndexSet::parse(record.array->indices).front());
    const bool has_job = record.array_job != record.id;
    return record.id.is_step() || !has_job ? view : node.status(record.id.step(0));
}

/// Returns once the step has started or ended.
View await_start(Invocation& invocation, NodeClient& node, const Id& id) {
    std::optional<View> view;
    await_state(invocation, id, [&] {
        view = find_step(node, id);
        return !view->alive || view->record.start;
    });
    return view.value();
}

void show_until_end(Invocation& invocation, const Id& id,
                    const std::vector<std::unique_ptr<Source>>& sources) {
    EventLoop loop;
    std::vector<Watch> watches;
    watches.reserve(sources.size());
    for (const auto& source : sources)
        watches.push_back(
            loop.on_io(source->changes(), EPOLLIN, [&source] { source->show_new(); }));
    await_end(invocation, id, loop);
}

} // namespace

int logs_command(Invocation& invocation) {
    Flags flags("corral logs [OPTIONS] ID",
                "Prints the output that a step sent to files or to the journal.");
    bool follow = false;
    flags.flag("-f,--follow", "Go on until the step ends", follow);
    bool events = false;
    flags.flag("--events", "Print what happened to the job instead, from the journal", events);
    invocation.add_global_flags(flags);
    flags.examples("corral logs -f 42\ncorral logs --events 42");
    const Id given = single_id(flags.parse(invocation.arguments), "logs");
    NodeClient node(invocation);
    if (events && follow)
        fail_invalid("--events does not go with --follow");
    if (events)
        return show_event_log(node, given);
    invocation.require_local("logs");

    const View view = follow ? await_start(invocation, node, given) : find_step(node, given);
    const Id id = view.record.id;
    std::vector<std::string> paths = view.record.output_files;
    if (paths.empty())
        fail(ErrorKind::NotFound, "{} {}", id.title(),
             view.record.start ? "sent its output to its client, not to a file"
                               : "has not started");

    std::vector<std::unique_ptr<Source>> sources;
    if (std::erase(paths, StreamPlan::journal) > 0)
        sources.push_back(std::make_unique<Journal>(node, view.record));
    if (!paths.empty()) {
        give_up_root_for(view.record.uid);
        sources.push_back(std::make_unique<Files>(paths));
    }
    const auto show_all = [&] {
        for (const auto& source : sources)
            source->show_new();
    };
    show_all();
    if (follow && view.alive) {
        show_until_end(invocation, id, sources);
        show_all();
    }
    return 0;
}

} // namespace corral::cli
