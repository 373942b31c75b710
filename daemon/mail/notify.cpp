#include "notify.h"

#include "base/enum_names.h"
#include "base/event_loop.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/child_program.h"
#include "cli/jobs/output_files.h"
#include "job/signal_names.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace corral::cli {
namespace {

constexpr size_t most_output_quoted = 400;

/// Gives what went wrong, if anything did.
std::optional<std::string> run_in_shell(const std::string& command, const Fd& input) {
    EventLoop loop;
    pid_t shell = 0;
    std::optional<int> status;
    const Watch limit = loop.on_signal(SIGTERM, [&] { loop.stop(); });
    const Watch end = loop.on_signal(SIGCHLD, [&] {
        if (int found = 0; waitpid(shell, &found, WNOHANG) == shell) {
            status = found;
            loop.stop();
        }
    });

    const Pipe output = make_pipe();
    set_nonblocking(output.read.get());
    std::string tail;
    const auto read_output = [&] {
        char bytes[64 << 10];
        if (const ssize_t size = read(output.read.get(), bytes, sizeof bytes); size > 0)
            tail.append(bytes, static_cast<size_t>(size));
        tail.erase(0, tail.size() - std::min(tail.size(), most_output_quoted));
    };
    const Watch reading = loop.on_io(output.read.get(), EPOLLIN, read_output);
    shell = spawn_apart({"/bin/sh", "-c", "--", command},
                        {input.get(), output.write.get(), output.write.get()});
    loop.run();
    if (status == 0)
        return std::nullopt;
    read_output();
    return format("the command {}{}{}",
                  status ? describe_wait_status(*status) : "took too long, and was ended",
                  trim(tail).empty() ? "" : ": ", printable(trim(tail)));
}

/// Only a script's output is a log, and only one that has ended will not write over the line.
void note_in_log(const View& job, const std::string& failure) {
    const Record& record = job.record;
    if (job.alive || record.job_kind != JobKind::Batch || record.output_files.empty())
        return;
    try {
        append_to_log(record.output_files.back(), format("corral: --notify failed: {}\n", failure));
    } catch (const Error&) { // The event log has it too.
    }
}

} // namespace

void notify(const View& job, MailEvent event, const std::string& message) {
    const Record& record = job.record;
    if (!record.asked || !record.asked->mail.notify)
        fail(ErrorKind::NotFound, "the record of {} has no command", record.title());
    std::signal(SIGPIPE, SIG_IGN); // The daemon that reads stderr may have gone.
    if (chdir(record.cwd.c_str()) < 0 && chdir(environment_or("HOME", "/").c_str()) < 0)
        check(chdir("/"), "cannot enter any folder");
    // Not CORRAL_JOB_ID, with which a "corral run" in the command would try to join the job.
    setenv("CORRAL_NOTIFY_JOB", record.label().c_str(), 1);
    setenv("CORRAL_NOTIFY_EVENT", uppercase(name_of(event)).c_str(), 1);
    setenv("CORRAL_NOTIFY_MESSAGE", message.c_str(), 1);
    if (const auto failure =
            run_in_shell(*record.asked->mail.notify, make_memory_file(to_json(job.json) + "\n"))) {
        note_in_log(job, *failure);
        fail(ErrorKind::Failed, "{}", *failure);
    }
}

} // namespace corral::cli
