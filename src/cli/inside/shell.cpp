// corral shell.
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run/keyboard_relay.h"
#include "cli/run/launcher.h"

#include <unistd.h>

namespace corral::cli {
namespace {

Id only_running_job(NodeClient& node) {
    constexpr size_t most_named = 8;
    std::vector<Id> jobs;
    std::vector<std::string> named;
    node.list({.mine = true, .waiting = false, .brief = true}, [&](View&& view) {
        const Record& job = view.record;
        if (job.id.is_step() || job.array || job.slurm_job_id || view.state != "running")
            return;
        jobs.push_back(job.id);
        if (named.size() < most_named)
            named.push_back(format("{} ({})", job.label(), ellipsize(printable(job.name), 20)));
    });
    if (jobs.empty())
        fail(ErrorKind::NotFound,
             "you have no running job; \"corral alloc\" makes one, with a shell in it");
    if (jobs.size() > 1)
        fail_invalid("you have {} running jobs, so name one: {}{}", jobs.size(), join(named, ", "),
                     jobs.size() > most_named ? ", …" : "");
    return jobs[0];
}

Id running_job(NodeClient& node, const Id& id) {
    const View view = node.status(id);
    const Record& record = view.record;
    if (record.uid != getuid())
        fail(ErrorKind::AccessDenied, "{} is another user's; name one of yours", record.title());
    if (record.array)
        fail_invalid("{} is an array; name one of its running elements (see \"corral list -r\")",
                     record.title());
    if (record.slurm_job_id)
        fail(ErrorKind::Unsupported, "{} is Slurm's; use \"srun --jobid {} --overlap --pty bash\"",
             record.title(), *record.slurm_job_id);
    if (view.state != "running")
        fail(view.alive ? ErrorKind::Busy : ErrorKind::NotFound,
             "{} is not running (its state is {}); see \"corral list --me\"", record.title(),
             view.state);
    return record.id.job();
}

} // namespace

int shell_command(Invocation& invocation) {
    Flags flags("corral shell [OPTIONS] [ID]",
                "Opens your shell in a running job of yours, with all of its CPUs and GPUs. "
                "Without an id, in your only one.");
    invocation.add_global_flags(flags);
    flags.examples("corral shell\ncorral shell 42_7\necho nvidia-smi | corral shell 42");
    const std::vector<std::string> words = flags.parse(invocation.arguments);
    invocation.require_local("shell");
    NodeClient node(invocation);
    const Id job =
        words.empty() ? only_running_job(node) : running_job(node, single_id(words, "shell"));

    RequestFlags asked;
    join_job(asked.request, job.text());
    Request request = asked.finish();
    request.name = "shell";
    request.resources.ntasks = 1;
    request.resources.overlap = request.resources.whole = true;
    request.resources.cpu_bind = "none";
    request.streams.pty = in_foreground(STDIN_FILENO) && isatty(STDOUT_FILENO);
    return Launcher(invocation).launch({environment_or("SHELL", "/bin/sh")}, request, asked);
}

} // namespace corral::cli
