#include "cli/broadcast/display.h"

#include "base/host.h"
#include "base/paths.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/table.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace corral::broadcast {
namespace {

constexpr size_t bar_width = 20;
constexpr const char* erase_line = "\r\x1b[K";

Bytes per_second(Bytes bytes, Usec elapsed) {
    const double seconds = to_seconds(std::max<Usec>(elapsed, 1ms));
    return Bytes(static_cast<int64_t>(static_cast<double>(bytes.count()) / seconds));
}

/// ssh names the host in its errors, which would give each host a line of its own.
std::string without_host(std::string cause, const std::string& host) {
    for (const char* before : {"host ", "hostname ", "@", "to ", "node "})
        for (const char* after : {" ", ":"})
            if (const size_t at = cause.find(before + host + after); at != std::string::npos)
                cause.replace(at + std::strlen(before), host.size(), "HOST");
    return cause;
}

} // namespace

ProgressBar::~ProgressBar() {
    if (drawn_)
        std::fputs(erase_line, stderr);
}

void ProgressBar::show(const Progress& progress, size_t hosts) {
    winsize terminal{};
    if (tcgetpgrp(STDERR_FILENO) != getpgrp() || ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) < 0 ||
        environment_or("TERM", "dumb") == "dumb")
        return;
    const Bytes total = std::max({progress.total, progress.done, Bytes(1)});
    const double part =
        static_cast<double>(progress.done.count()) / static_cast<double>(total.count());
    const std::string line = format("{:3.0f}% [{:<{}}] {} of {}, {}/s, {}", 100 * part,
                                    std::string(static_cast<size_t>(part * bar_width), '#'),
                                    bar_width, progress.done.text(), total.text(),
                                    per_second(progress.done, monotonic_now() - started_).text(),
                                    count_of(hosts, "node"));
    const size_t columns = terminal.ws_col > 1 ? terminal.ws_col : 80;
    std::fputs((erase_line + line.substr(0, columns - 1)).c_str(), stderr);
    drawn_ = true;
}

bool show_summary(const Summary& summary, Usec elapsed, Verbosity verbosity) {
    Hosts served;
    std::map<std::string, Hosts> failed;
    for (const auto& [name, outcome] : summary.outcomes) {
        const std::string host = name.empty() ? host_name() : name;
        if (summary.served(name))
            served.push_back(host);
        else
            failed[without_host(outcome.cause, host)].push_back(host);
    }

    Value failures = Value::Array();
    for (const auto& [cause, hosts] : failed) {
        complain(format("{}: {}", compress_hostlist(hosts), cause));
        failures.push(Value().set("hosts", compress_hostlist(hosts)).set("cause", cause));
    }
    if (!failed.empty() && summary.outcomes.size() > 1)
        complain(format("{} of {} failed", summary.outcomes.size() - served.size(),
                        count_of(summary.outcomes.size(), "node")));

    const Progress& progress = summary.progress;
    if (verbosity == Verbosity::Json)
        cli::print_json(Value()
                            .set("copied", compress_hostlist(served))
                            .set("failed", failures)
                            .set("reparented", compress_hostlist(summary.reparented))
                            .set("entries", progress.entries)
                            .set("bytes", progress.done.count())
                            .set("sent_bytes", summary.sent.count())
                            .set("elapsed_usec", elapsed.count()));
    else if (verbosity == Verbosity::Summary && !served.empty())
        cli::print(format("{} to {} in {} ({}/s), sent as {}\n", progress.done.text(),
                          count_of(served.size(), "node"), format_duration(elapsed),
                          per_second(progress.done, elapsed).text(), summary.sent.text()));
    return failed.empty();
}

} // namespace corral::broadcast
