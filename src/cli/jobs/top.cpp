// corral top.
#include "base/fields.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/run/terminal_view.h"
#include "cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

namespace corral::cli {
namespace {

/// Remembers each job's last reading, to show its CPU use since then.
class Screen {
public:
    std::vector<View> read(NodeClient& node) {
        std::vector<View> jobs = node.list({.waiting = false});
        std::erase_if(
            jobs, [](const View& view) { return view.record.id.is_step() || view.record.array; });
        std::map<Id, Reading> readings;
        for (View& job : jobs) {
            const Record& record = job.record;
            const Reading now{record.elapsed.value_or(0us) + record.suspended.value_or(0us),
                              record.usage.cpu().value_or(0us)};
            const Reading before = last_[record.id];
            const bool measured = record.usage.cpu() && now.time > before.time;
            job.json.set("cpu_percent", measured ? Value(100 * to_seconds(now.cpu - before.cpu) /
                                                         to_seconds(now.time - before.time))
                                                 : Value());
            readings[record.id] = now;
        }
        last_ = std::move(readings);
        std::stable_sort(jobs.begin(), jobs.end(),
                         [](const View& a, const View& b) { return busy(a) > busy(b); });
        return jobs;
    }

    static std::string draw(const Value& node, const std::vector<View>& jobs) {
        Table table({"JOB", "USER", "NAME", "STATE", ">CPUS", ">CPU%", ">MEMORY", ">LIMIT", ">GPUS",
                     ">TIME"});
        for (const View& job : jobs) {
            const Record& record = job.record;
            table.add({record.label(), owner_of(job), ellipsize(printable(record.name), 20),
                       job.state, std::to_string(record.allocated_cpus),
                       busy(job) ? format("{:.0f}", *busy(job)) : "-",
                       show(from_value<std::optional<Bytes>>(job.json["memory_anon_bytes"])),
                       show(record.memory_limit), std::to_string(record.gpus.size()),
                       show(record.elapsed)});
        }
        return printable(format("{} {}: {}", node["node"].string(), format_time(wall_now(), "%T"),
                                node["summary"].string())) +
               "\n\n" + table.take();
    }

private:
    struct Reading {
        Usec time{};
        Usec cpu{};
    };
    static std::optional<double> busy(const View& job) {
        return from_value<std::optional<double>>(job.json["cpu_percent"]);
    }

    std::map<Id, Reading> last_;
};

std::string fit_to_window(const std::string& text) {
    const winsize size = window_size().value_or(winsize{24, 80, 0, 0});
    std::vector<std::string> lines = split(text, '\n');
    lines.resize(std::min<size_t>(lines.size(), size.ws_row));
    for (std::string& line : lines)
        line = ellipsize(line, std::max(size.ws_col - 1, 1));
    return "\x1b[H" + join(lines, "\x1b[K\n") + "\x1b[J";
}

} // namespace

int top_command(Invocation& invocation) {
    Flags flags("corral top [OPTIONS]",
                "Shows the jobs' use of CPU and memory, live, until Ctrl-C.");
    const bool on_terminal = isatty(STDOUT_FILENO) == 1;
    Usec delay = 2s;
    std::optional<int> left;
    bool json = false;
    flags.option(
        "-d,--delay", "TIME", "Between updates (default: 2s)",
        [&](const std::string& text) { delay = std::max<Usec>(parse_time_span(text), 100ms); });
    flags.option("-n,--iterations", "N", "Stop after N updates (default off a terminal: 1)",
                 [&](const std::string& text) { left = parse_count(text, 1, 1 << 30); });
    flags.flag("--json", "Print a line of JSON for each update", json);
    invocation.add_global_flags(flags);
    flags.examples("corral top -d 5s");
    refuse_arguments(flags.parse(invocation.arguments), "top");
    if (!left && (json || !on_terminal))
        left = 1;

    NodeClient node(invocation);
    Screen screen;
    EventLoop loop;
    const auto update = [&] {
        const std::vector<View> jobs = screen.read(node);
        if (json) {
            Value all = Value::Array();
            for (const View& job : jobs)
                all.push(job.json);
            print(to_json(all) + "\n");
        } else {
            const std::string text = Screen::draw(node.node(), jobs);
            print(on_terminal ? fit_to_window(text) : text);
        }
        // The bus has only so many connections to give, but another host's would cost a login.
        if (invocation.host.empty())
            invocation.disconnect();
        if (left && --*left == 0)
            loop.stop();
    };
    const Watch watches[] = {loop.every(delay, update), loop.on_signal(SIGWINCH, update),
                             loop.on_signal(SIGINT, [&] { loop.stop(); })};
    update();
    loop.run();
    return 0;
}

} // namespace corral::cli
