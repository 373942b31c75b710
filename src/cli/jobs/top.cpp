// corral top.
#include "base/fields.h"
#include "base/text.h"
#include "cgroup/cgroup.h"
#include "cli/column.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/run/keyboard_relay.h"
#include "cli/run/terminal_view.h"
#include "cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <thread>

namespace corral::cli {
namespace {

/// All of the machine's, in jobs or not.
struct MachineUse {
    static MachineUse read() {
        MachineUse use;
        const std::string stat = read_file("/proc/stat").value_or("");
        const auto ticks = words(cut(stat, '\n').first);
        // In user mode, niced, in the kernel, and in both kinds of interrupt.
        for (const size_t field : {1U, 2U, 3U, 6U, 7U})
            if (field < ticks.size())
                use.cpu +=
                    Usec(1s) * to_integer<int64_t>(ticks[field]).value_or(0) / sysconf(_SC_CLK_TCK);
        for (const std::string& line : split(read_file("/proc/meminfo").value_or(""), '\n'))
            if (line.starts_with("AnonPages:") || line.starts_with("Shmem:"))
                use.memory =
                    use.memory + kibibyte * to_integer<int64_t>(words(line).at(1)).value_or(0);
        return use;
    }

    Usec time = monotonic_now();
    Usec cpu{};
    Bytes memory;
};

struct BusyJob : View {
    explicit BusyJob(View view) : View(std::move(view)) {}

    /// Since the last reading.
    std::optional<double> cpu_percent;
};

/// Remembers the last readings, to show the use of CPUs since then.
class Screen {
public:
    std::vector<BusyJob> read(NodeClient& node, bool waiting) {
        std::vector<BusyJob> jobs;
        node.list({.waiting = waiting}, [&](View view) {
            if (!view.record.id.is_step() && !view.record.array)
                jobs.emplace_back(std::move(view));
        });
        std::map<Id, Reading> readings;
        for (BusyJob& job : jobs) {
            const Record& record = job.record;
            const Reading now{record.elapsed.value_or(0us) + record.suspended.value_or(0us),
                              record.usage.cpu().value_or(0us)};
            const Reading before = last_[record.id];
            if (record.usage.cpu() && now.time > before.time)
                job.cpu_percent =
                    100 * to_seconds(now.cpu - before.cpu) / to_seconds(now.time - before.time);
            job.json.set("cpu_percent", to_value(job.cpu_percent));
            readings[record.id] = now;
        }
        last_ = std::move(readings);
        std::ranges::stable_sort(jobs, std::greater(), &BusyJob::cpu_percent);
        return jobs;
    }

    /// On this machine. The first time, the CPUs' figure is not known.
    std::string describe_outside(const std::vector<BusyJob>& jobs) {
        const MachineUse now = MachineUse::read();
        const auto before = std::exchange(machine_, now);
        const auto slice = Cgroup::open(cgroup_mount() + "/corral.slice");
        const Usec in_jobs(slice ? slice->number("cpu.stat", "usage_usec").value_or(0) : 0);
        const Usec since = in_jobs - std::exchange(cpu_in_jobs_, in_jobs);
        std::optional<Bytes> memory = now.memory;
        double slurms = 0; // Their tasks may be in Slurm's cgroups.
        for (const BusyJob& job : jobs) {
            if (job.record.start)
                memory =
                    memory && job.live.memory_anonymous
                        ? std::optional(std::max(*memory - *job.live.memory_anonymous, Bytes(0)))
                        : std::nullopt;
            slurms += job.record.slurm_job_id ? job.cpu_percent.value_or(0) / 100 : 0;
        }
        if (!before)
            return {};
        const double elapsed = to_seconds(now.time - before->time);
        const double cpus = to_seconds(now.cpu - before->cpu) / elapsed -
                            std::max(to_seconds(since) / elapsed, slurms);
        return format("Outside jobs: {:.1f} CPUs busy{}\n", std::max(cpus, 0.0),
                      memory ? format(", {} of memory", *memory) : "");
    }

private:
    struct Reading {
        Usec time{};
        Usec cpu{};
    };
    std::map<Id, Reading> last_;
    std::optional<MachineUse> machine_;
    Usec cpu_in_jobs_{};
};

std::string describe_idle_gpus(const std::vector<BusyJob>& jobs) {
    constexpr double least_busy_percent = 5;
    std::vector<std::string> idle;
    for (const BusyJob& job : jobs)
        for (const GpuUse& use : job.live.gpu_use)
            if (use.percent && use.percent < least_busy_percent)
                idle.push_back(
                    format("{} (job {} of {}{})", use.gpu, job.record.label(), owner_of(job),
                           job.live.gpus_idle ? ", for " + show_roughly(job.live.gpus_idle) : ""));
    return idle.empty() ? "" : paragraph("GPUs held but idle: ", join(idle, ", "), 2);
}

std::string table_of(const std::vector<BusyJob>& jobs, bool with_gpus) {
    using Job = const BusyJob&;
    // clang-format off
    Columns<BusyJob> columns{
        {"", "JOB", [](Job job) { return job.record.label(); }},
        {"~", "USER", [](Job job) { return owner_of(job); }},
        {"~", "NAME", [](Job job) {
             return screen_width() ? job.record.name : ellipsize(printable(job.record.name), 20); }},
        {"", "STATE", [](Job job) { return job.state; }},
        {">", "CPUS", [](Job job) { return std::to_string(job.record.allocated_cpus); }},
        {">", "CPU%", [](Job job) { return job.cpu_percent ? format("{:.0f}", *job.cpu_percent) : "-"; }},
        {">", "MEMORY", [](Job job) { return show(job.live.memory_anonymous); }},
        {"?>", "LIMIT", [](Job job) { return show(job.record.memory_limit); }},
        {">", "GPUS", [](Job job) { return format("{:.2g}", job.record.gpus_held()); }},
        {">", "GPU%", [](Job job) { return job.live.gpu_percent ? format("{:.0f}", *job.live.gpu_percent) : "-"; }},
        {">", "GPUMEM", [](Job job) { return show(job.live.gpu_memory); }},
        {">", "TIME", [](Job job) {
             return screen_width() ? show_roughly(job.record.elapsed) : show(job.record.elapsed); }}};
    // clang-format on
    if (!with_gpus)
        columns.erase(columns.end() - 3, columns.end() - 1);
    Table table(columns.marked_titles());
    for (const BusyJob& job : jobs)
        if (job.state != "pending" || !screen_width())
            table.add(columns.cells_of(job));
    return table.take();
}

std::string fit_to_window(const std::string& text) {
    const winsize size = window_size().value_or(winsize{24, 80, 0, 0});
    std::vector<std::string> lines = split(text, '\n');
    const size_t rows = std::max<size_t>(size.ws_row, 4);
    if (lines.size() > rows) {
        const size_t more = lines.size() - rows + 1;
        lines.resize(rows);
        lines[rows - 2] = format("and {} more", more);
        lines[rows - 1].clear();
    }
    // Erasing after the text would take the last column of a full line with it.
    return "\x1b[H\x1b[K" + join(lines, "\n\x1b[K") + "\x1b[J";
}

/// Has keys arrive at once and unseen, for as long as it lives.
class SingleKeys {
public:
    SingleKeys() {
        check(tcgetattr(STDIN_FILENO, &usual_), "cannot read the terminal's settings");
        renew();
    }
    SingleKeys(const SingleKeys&) = delete;
    SingleKeys& operator=(const SingleKeys&) = delete;
    ~SingleKeys() { tcsetattr(STDIN_FILENO, TCSANOW, &usual_); }

    /// The shell has put its own settings back after Ctrl-Z.
    void renew() const {
        termios single = usual_;
        single.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
        single.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &single);
    }

private:
    termios usual_{};
};

} // namespace

int top_command(Invocation& invocation) {
    Flags flags("corral top [OPTIONS]", "Shows the jobs' use of CPUs, memory and GPUs, the load "
                                        "outside jobs, and GPUs that are held but "
                                        "idle. q quits.");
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
    const bool is_local = invocation.host.empty() && invocation.mode == Mode::System;
    if (is_local && !json) { // So that the first screen has the load of a moment too.
        screen.describe_outside({});
        std::this_thread::sleep_for(200ms);
    }
    EventLoop loop;
    const auto update = [&] {
        const std::vector<BusyJob> jobs = screen.read(node, json || !on_terminal);
        if (json) {
            Value all = Value::Array();
            for (const BusyJob& job : jobs)
                all.push(job.json);
            print(to_json(all) + "\n");
        } else {
            const NodeReport report = node.node();
            std::string text = paragraph(
                "", format("{} {}: {}", report.node, format_time(wall_now(), "%T"), report.summary),
                2);
            if (is_local)
                text += screen.describe_outside(jobs);
            text += describe_idle_gpus(jobs) + "\n" + table_of(jobs, !report.gpus.empty());
            print(on_terminal ? fit_to_window(text) : text);
        }
        // The bus has only so many connections to give, but another host's would cost a login.
        if (invocation.host.empty())
            invocation.disconnect();
        if (left && --*left == 0)
            loop.stop();
    };
    const auto stop = [&] { loop.stop(); };
    const Watch watches[] = {loop.every(delay, update), loop.on_signal(SIGWINCH, update),
                             loop.on_signal(SIGINT, stop), loop.on_signal(SIGTERM, stop)};
    std::optional<SingleKeys> keys;
    Watch typing;
    Watch continued;
    if (on_terminal && !json && in_foreground(STDIN_FILENO)) {
        keys.emplace();
        continued = loop.on_signal(SIGCONT, [&] { keys->renew(); });
        typing = loop.on_io(STDIN_FILENO, EPOLLIN, [&] {
            if (char key = 0; read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' || key == 'Q')
                loop.stop();
        });
    }
    update();
    loop.run();
    return 0;
}

} // namespace corral::cli
