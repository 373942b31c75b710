// corral ssh-proxy.
#include "base/directory.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/child_program.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/inside/ssh_job.h"
#include "cli/run/launcher.h"
#include "cli/slurm_syntax.h"
#include "cli/waiting.h"
#include "job/signal_names.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

namespace corral::cli {
namespace {

constexpr Usec default_linger = 15min;

/// Says nothing, since stdout is ssh's, and the proxy tells of the job and not of its steps.
class ProxyNarrator : public Narrator {
public:
    void waiting(const Id&, const std::string&) override {}
    void detached(const Id&) override {}
};

class ConnectionNarrator : public ProxyNarrator {
public:
    int ended(const Record& step, bool) override { return step.exit_status(); }
};

std::string find_openssh_program(const std::string& name, const char* package) {
    for (const char* folder : {"/usr/sbin/", "/usr/bin/", "/usr/local/sbin/", "/usr/local/bin/"})
        if (access((folder + name).c_str(), X_OK) == 0)
            return folder + name;
    fail(ErrorKind::Unsupported, "this node has no {}; an administrator must install {}", name,
         package);
}

/// ~/.ssh/corral, in the home that sshd will use.
Directory open_key_folder() {
    const passwd* user = getpwuid(getuid());
    if (!user)
        fail(ErrorKind::NotFound, "no user has the uid {}", getuid());
    return Directory::create(format("{}/.ssh", user->pw_dir), 0700).make_child("corral", 0700);
}

/// One key serves all of a user's jobs, so that ssh has to be told only once to trust it.
void make_host_key(const std::string& path) {
    const Fd null = open_null();
    const pid_t pid = spawn_apart({find_openssh_program("ssh-keygen", "OpenSSH's client"), "-q",
                                   "-t", "ed25519", "-N", "", "-C", "corral", "-f", path},
                                  {null.get(), STDERR_FILENO, STDERR_FILENO});
    int status = 0;
    check(waitpid(pid, &status, 0), "cannot wait for ssh-keygen");
    if (status != 0)
        fail(ErrorKind::Failed, "cannot make {}: ssh-keygen {}", path,
             describe_wait_status(status));
}

class SshProxy {
public:
    explicit SshProxy(Invocation& invocation);
    int run();

private:
    std::optional<Record> find_job();
    std::optional<Id> find_or_make_job();
    void await_running(const Id& job);
    std::optional<int> connect(const Id& job);

    Invocation& invocation_;
    NodeClient node_;
    RequestFlags asked_;
    Request request_;
    Usec linger_ = default_linger;
};

SshProxy::SshProxy(Invocation& invocation) : invocation_(invocation), node_(invocation) {
    Flags flags("corral ssh-proxy [OPTIONS]",
                "For ssh's ProxyCommand: serves ssh inside your job of that name (default: ssh), "
                "and makes the job if there is none.");
    flags.option("--linger", "TIME", "End the job so long after its last connection (15min)",
                 [this](const std::string& text) {
                     linger_ = parse_time_limit(text);
                     validate_time_limit(linger_);
                     if (linger_ < 1s)
                         fail_invalid("give a time of a second or more, like 30min");
                 });
    asked_.add_task_flags(flags);
    asked_.add_resource_flags(flags);
    invocation.add_global_flags(flags);
    flags.examples("ssh -o ProxyCommand='ssh server corral ssh-proxy -c 4 --gpus 1' server-job\n"
                   "ssh -o ProxyCommand='corral ssh-proxy -J edit --linger 1h' edit-job");
    refuse_arguments(flags.parse(invocation.arguments), "ssh-proxy");
    invocation.require_local("ssh-proxy");
    if (isatty(STDIN_FILENO) && !asked_.test_only)
        fail_invalid("this command is for ssh's ProxyCommand (see \"corral ssh-proxy --help\"); "
                     "for a terminal in a job, use \"corral alloc\" or \"corral shell\"");

    request_ = asked_.finish();
    request_.resources.allocate = request_.detach = true;
    if (request_.name.empty())
        request_.name = "ssh";
    if (request_.streams.output.empty())
        request_.streams.output = "journal";
    request_.notes.submit_line =
        std::string(trim("corral ssh-proxy " + shell_join(invocation.arguments)));
}

std::optional<Record> SshProxy::find_job() {
    std::optional<Record> found;
    node_.list({.mine = true, .brief = true}, [&](View&& view) {
        const Record& job = view.record;
        if (!found && !job.id.is_step() && job.name == request_.name &&
            view.state != "completing" && !job.command.empty() &&
            job.command[0] == internal_program(ssh_job_program))
            found = std::move(view.record);
    });
    return found;
}

/// Nothing if the job could not be made, which has then been said.
std::optional<Id> SshProxy::find_or_make_job() {
    const Directory folder = open_key_folder();
    // VS Code opens several connections at once.
    const Fd lock = folder.open("lock", O_RDWR | O_CREAT);
    check(flock(lock.get(), LOCK_EX), "cannot lock {}", folder.path_of("lock"));
    if (!folder.has("host_key"))
        make_host_key(folder.path_of("host_key"));
    if (const auto job = find_job()) {
        if (job->submit_line != request_.notes.submit_line)
            complain(format("{} ({}) was made with other flags, which stay; for these, cancel it, "
                            "or name another job with -J",
                            job->title(), job->name));
        return job->id;
    }
    Launcher launcher(invocation_);
    launcher.narrator = std::make_unique<ProxyNarrator>();
    const int status =
        launcher.launch({internal_program(ssh_job_program), "serve",
                         find_openssh_program("sshd", "openssh-server"), folder.path_of("host_key"),
                         folder.path_of("authorized_keys"), std::to_string(linger_.count())},
                        request_, asked_);
    return status == 0 ? std::optional(launcher.id().job()) : std::nullopt;
}

/// Or until it has ended.
void SshProxy::await_running(const Id& job) {
    std::string told;
    await_state(invocation_, job, [&] {
        const View view = node_.status(job);
        const bool waits = view.state == "pending" || view.state == "suspended";
        if (waits && std::exchange(told, view.state) != view.state)
            complain(format("{} is {}", job.title(), state_and_reason(view)));
        return !waits && view.state != "starting";
    });
}

/// Gives the exit status; or nothing if the job had just ended for lack of connections.
std::optional<int> SshProxy::connect(const Id& job) {
    Request request;
    request.job = job;
    request.name = "ssh-connection";
    request.context.cwd = "/";
    request.resources.ntasks = request.resources.cpus_per_task = 1;
    request.resources.overlap = true;
    Launcher launcher(invocation_);
    launcher.narrator = std::make_unique<ConnectionNarrator>();
    const auto lasts = [&] {
        const View server = node_.status(job.step(0));
        return server.alive && server.state != "completing";
    };
    try {
        const int status =
            launcher.launch({internal_program(ssh_job_program), "connect"}, request, {});
        if (status == 0 || (status != exit_ssh_server_gone && lasts()))
            return status;
    } catch (const Error&) {
        if (lasts())
            throw;
    }
    const View ended = node_.wait(job);
    if (ended.record.state == State::Completed)
        return std::nullopt;
    fail(ErrorKind::Failed, "{} {} (see \"corral report {}\")", job.title(),
         state_and_reason(ended), job);
}

int SshProxy::run() {
    if (asked_.test_only)
        return Launcher(invocation_).launch({}, request_, asked_);
    for (int attempt = 0; attempt < 3; ++attempt) {
        const std::optional<Id> job = find_or_make_job();
        if (!job)
            return exit_corral_failed;
        await_running(*job);
        if (const auto status = connect(*job))
            return *status;
    }
    fail(ErrorKind::Failed, "each job ended before it could be reached; give a longer --linger");
}

} // namespace

int ssh_proxy_command(Invocation& invocation) {
    return SshProxy(invocation).run();
}

} // namespace corral::cli
