#include "keeper/custody.h"

#include "base/program.h"
#include "base/text.h"
#include "cgroup/cgroup.h"
#include "job/events.h"
#include "keeper/job/job_site.h"
#include "spool/drain.h"
#include "spool/slurm_outbox.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corral {

namespace {

/// A keeper has no connection to the bus, which may be gone by now anyway.
bool node_is_stopping() {
    Pipe answer = make_pipe();
    const pid_t pid = fork();
    if (pid == 0) {
        dup2(answer.write.get(), STDOUT_FILENO);
        execlp("systemctl", "systemctl", "is-system-running", nullptr);
        _exit(1);
    }
    if (pid < 0)
        return false;
    answer.write.reset();
    pollfd answered{answer.read.get(), POLLIN, 0};
    poll(&answered, 1, 10'000);
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    return read_all(answer.read.get(), 1024).starts_with("stopping");
}

} // namespace

Cause why_stopped(const Record& kept) {
    Cause cause = stopped_by_systemd();
    if (kept.job_kind == JobKind::Batch && kept.id.step_number() <= 0 && node_is_stopping())
        cause.reason = at_shutdown;
    return cause;
}

void show_in_title(const Record& kept) {
    set_process_title(format("corral-keeper {} of {}", kept.id, printable(kept.user)));
}

bool termination_pending() {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

std::string drain_for_unkillable(const Paths& paths, const Record& record,
                                 const std::vector<pid_t>& pids) {
    std::vector<std::string> names;
    for (size_t i = 0; i < pids.size() && i < 64; ++i)
        names.push_back(std::to_string(pids[i]));
    std::string reason =
        format("{} cannot be killed: PID {}",
               record.slurm_job_id ? record.title() : record.id.title(), join(names, ", "));
    event::about(record, event::unkillable, reason).field("CORRAL_PIDS", join(names, " ")).send();
    if (record.slurm_job_id)
        SlurmOutbox(paths).post(
            SlurmRequest::about(record, SlurmDeed::Tell, format("on {}, {}", record.node, reason)));
    Drain::request(paths, reason);
    return reason;
}

void clean_up_after_keeper(const Paths& paths, const std::string& keeper) {
    const auto facts = JobSite::left_behind(paths, keeper);
    if (!facts)
        return;
    const Id job = facts->job.id;
    event::about(facts->job, event::keeper_died,
                 format("the keeper of {} died; ending the job", job.title()))
        .send();
    EventLoop loop;
    // Step keepers that are still alive do this too, and are spared so that they write records.
    if (const auto slice = Cgroup::open(job.cgroup(facts->cgroup_root))) {
        for (const std::string& scope : slice->files().list(Directory::Kind::Folder))
            for (const char* part : {"/tasks", "/helper"})
                if (const auto cgroup = slice->child(scope + part))
                    cgroup->kill();
        const CgroupWatch population(loop, *slice, "cgroup.events", [&] {
            if (!slice->populated())
                loop.stop();
        });
        const Watch deadline = loop.after(facts->policy.unkillable_timeout, [&] {
            drain_for_unkillable(paths, facts->job, slice->processes());
            loop.stop();
        });
        if (slice->populated())
            loop.run();
    }
    Reaper reaper(loop, [] {});
    JobSite site(loop, reaper, paths, *facts);
    site.clean_up([&] { loop.stop(); });
    loop.run();
}

} // namespace corral
