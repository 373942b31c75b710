#include "keeper/process/spawn.h"

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "job/program_search.h"
#include "keeper/process/identity.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <linux/sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace corral {
namespace {

/// Smaller than PIPE_BUF, so that reports from different children never mix.
struct Failure {
    int status;
    char message[1020];
};

/// What a child needs beside its Process. The parent makes it, since the child would first have to
/// copy each page of the heap that it writes, and map each page of code that it runs.
struct ChildPlan {
    ChildPlan(const Process& process, int failures_pipe)
        : argv(to_argv(process.command)), fds(process.fds), failures(failures_pipe) {
        const auto move_aside = [this, count = static_cast<int>(fds.size())](int& fd) {
            if (fd >= 0 && fd < count)
                fd = moved
                         .emplace_back(
                             check(fcntl(fd, F_DUPFD_CLOEXEC, count), "cannot move a descriptor"))
                         .get();
        };
        std::ranges::for_each(fds, move_aside);
        move_aside(failures);
        for (const char* variable : process.environment)
            if (variable && !search_path && std::string_view(variable).starts_with("PATH="))
                search_path = std::string_view(variable).substr(5);
    }

    std::vector<char*> argv;
    /// None of these has a number that one of them is to get.
    std::vector<int> fds;
    int failures;
    std::vector<Fd> moved;
    std::optional<std::string_view> search_path;
};

void place_descriptors(const ChildPlan& plan) {
    int target = 0;
    for (const int fd : plan.fds) {
        if (fd >= 0)
            check(dup2(fd, target), "cannot place a descriptor");
        else
            close(target);
        ++target;
    }
    // Now and not at the exec, so that a child stuck on NFS hides no keeper's death.
    close_fds_except({plan.failures}, target);
}

void bind_to(const TaskBinding& binding, bool prefer) {
    if (const auto& cpus = binding.cpus.words(); !cpus.empty())
        check(syscall(SYS_sched_setaffinity, 0, cpus.size() * 8, cpus.data()),
              "cannot bind to CPUs {}", binding.cpus);
    if (const auto& nodes = binding.numa_nodes.words(); !nodes.empty())
        check(syscall(SYS_set_mempolicy, prefer ? MPOL_PREFERRED : MPOL_BIND, nodes.data(),
                      nodes.size() * 64 + 1),
              "cannot bind memory to NUMA nodes {}", binding.numa_nodes);
}

/// When the node runs out, the kernel kills the process with the most thousandths of the memory,
/// plus this. So one that is inside its job's limit ranks below any that was promised nothing.
int oom_score_for(const Grant& job) {
    if (!job.memory)
        return 0;
    const int64_t all = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const int64_t limit = job.memory_grows() ? all : job.memory->count();
    return -static_cast<int>(std::min<int64_t>(limit / (all / 1000) + 1, 999));
}

[[noreturn]] void run_child(const Process& process, const ChildPlan& plan, int oom_score,
                            Rlimits limits) {
    Failure failure{exit_corral_failed, {}};
    try {
        check(setsid(), "cannot start a session");
        const sigset_t none{};
        // Not sigprocmask(), nor execvp() if it can be helped: each is another page to map.
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, nullptr, NSIG / 8);
        place_descriptors(plan);
        bind_to(process.binding, process.prefer_numa_nodes);
        const std::string notices = inherit_as_root(process.identity, process.context, limits);
        become(process.identity, group_for(process.identity, process.context), oom_score);
        if (process.takes_terminal)
            check(ioctl(STDIN_FILENO, TIOCSCTTY, 0), "cannot take the terminal");
        umask(process.context.umask);
        check(chdir(process.context.cwd.c_str()), "cannot change to the folder {}",
              process.context.cwd);
        if (!process.is_helper && !(notices.empty() && process.banner.empty()))
            write_all(STDERR_FILENO, notices + process.banner);
        environ = const_cast<char**>(process.environment.data());
        if (process.pid_variable)
            setenv(process.pid_variable, std::to_string(getpid()).c_str(), 1);
        if (const auto fault = process.may_be_script
                                   ? script_fault(process.command[0], plan.search_path)
                                   : std::nullopt) {
            failure.status = exit_status_for_exec(ENOEXEC);
            fail(ErrorKind::Failed, "{}", *fault);
        }
        set_rlimits(process.context.rlimits, limits);
        if (plan.argv[0][0] == '/')
            execve(plan.argv[0], plan.argv.data(), environ);
        execvp(plan.argv[0], plan.argv.data());
        const int cause = errno;
        failure.status = exit_status_for_exec(cause);
        fail(ErrorKind::Failed, "{}", describe_exec_failure(process.command[0], cause));
    } catch (const std::exception& error) {
        std::string_view(error.what()).copy(failure.message, sizeof failure.message - 1);
    }
    _exit(write(plan.failures, &failure, sizeof failure) > 0 ? failure.status : exit_corral_failed);
}

} // namespace

void signal_spawned(pid_t pid, int signal) {
    // One that has only just been cloned has no group of its own yet.
    if (kill(-pid, signal) < 0)
        kill(pid, signal);
}

Spawner::Spawner(EventLoop& loop, const Grant& job, std::function<void(Cause)> failed)
    : oom_score_(oom_score_for(job)), failed_(std::move(failed)), failures_(make_pipe()),
      watch_(loop.on_io(failures_.read.get(), EPOLLIN, [this] { collect(); })) {
    set_nonblocking(failures_.read.get());
}

pid_t Spawner::spawn(const Process& process) {
    const ChildPlan plan(process, failures_.write.get());
    clone_args arguments{};
    arguments.flags = CLONE_INTO_CGROUP | CLONE_CLEAR_SIGHAND;
    arguments.exit_signal = SIGCHLD;
    arguments.cgroup = static_cast<uint64_t>(process.cgroup.files().fd());
    const auto pid = static_cast<pid_t>(syscall(SYS_clone3, &arguments, sizeof arguments));
    if (pid == 0)
        run_child(process, plan, oom_score_, limits_);
    return check(pid, "cannot start a process in {}", process.cgroup.files().path());
}

void Spawner::close(EventLoop::Callback all_started) {
    all_started_ = std::move(all_started);
    failures_.write.reset();
}

void Spawner::collect() {
    Failure failure{};
    ssize_t size = -1;
    while (watch_ &&
           (size = read(failures_.read.get(), &failure, sizeof failure)) == sizeof failure) {
        failure.message[sizeof failure.message - 1] = '\0';
        failed_({State::Failed, failure.message, {}, {failure.status, {}}});
    }
    if (size == 0) {
        watch_.reset();
        all_started_();
    }
}

} // namespace corral
