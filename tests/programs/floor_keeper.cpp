// The keepers of floor-server. Each does for a step only what corral's promises leave no way
// around: a cgroup for each task, its CPUs, user and folder, a pipe for its output if it
// shares that with others, a marker with room for the record, the
// counters, the record, and two entries in the journal. It decides nothing, and checks nothing.
#include "floor.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

namespace {

template <class Result>
Result must(Result result, const std::string& what) {
    if (result < 0) {
        std::perror(what.c_str());
        _exit(1);
    }
    return result;
}

void put(const std::string& path, const std::string& text, int flags = 0) {
    const int file = must(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0600), path);
    must(write(file, text.data(), text.size()), path);
    close(file);
}

std::string counters_of(const std::string& cgroup) {
    std::string all;
    for (const char* name : {"/cpu.stat", "/memory.peak"}) {
        char text[512];
        const int file = open((cgroup + name).c_str(), O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        all.append(text, static_cast<size_t>(must(read(file, text, sizeof text), name)));
        close(file);
    }
    return all;
}

void log(const std::string& message) {
    const sockaddr_un journal{AF_UNIX, "/run/systemd/journal/socket"};
    const std::string entry = "MESSAGE=" + message + "\n";
    const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(sender, entry.data(), entry.size(), 0, reinterpret_cast<const sockaddr*>(&journal),
           sizeof journal);
    close(sender);
}

pid_t start_task(FloorCall& call, const std::string& cgroup, const ucred& user, int output) {
    must(mkdir(cgroup.c_str(), 0755), cgroup);
    const int folder = must(open(cgroup.c_str(), O_RDONLY | O_CLOEXEC), cgroup);
    must(fchown(folder, user.uid, user.gid), cgroup);
    clone_args arguments{};
    arguments.flags = CLONE_INTO_CGROUP;
    arguments.exit_signal = SIGCHLD;
    arguments.cgroup = static_cast<uint64_t>(folder);
    const auto pid =
        static_cast<pid_t>(must(syscall(SYS_clone3, &arguments, sizeof arguments), "clone3"));
    if (pid > 0) {
        close(folder);
        return pid;
    }
    char* words[FloorCall::most_words + 1] = {};
    for (int i = 0; i < FloorCall::most_words && call.words[i][0] != '\0'; ++i)
        words[i] = call.words[i];
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    must(setsid(), "setsid");
    must(dup2(output, STDOUT_FILENO), "dup2");
    cpu_set_t cpus;
    std::memset(&cpus, 0xFF, sizeof cpus);
    must(sched_setaffinity(0, sizeof cpus, &cpus), "sched_setaffinity");
    put("/proc/self/oom_score_adj", "0");
    must(setgroups(1, &user.gid), "setgroups");
    must(setgid(user.gid), "setgid");
    must(setuid(user.uid), "setuid");
    must(chdir("/tmp"), "chdir");
    _exit(execvp(words[0], words));
}

} // namespace

/// For a process that systemd has put in that scope. It waits for one call.
[[noreturn]] void keep_one_step(const std::string& scope, const std::string& spool, int listener) {
    must(mkdir((scope + "/keeper").c_str(), 0755), scope);
    put(scope + "/keeper/cgroup.procs", "0");
    must(mkdir((scope + "/tasks").c_str(), 0755), scope);

    const int client = must(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), "accept");
    ucred user{};
    socklen_t size = sizeof user;
    must(getsockopt(client, SOL_SOCKET, SO_PEERCRED, &user, &size), "getsockopt");
    FloorCall call{};
    FloorEnvelope envelope(call);
    must(recvmsg(client, &envelope.header, MSG_CMSG_CLOEXEC), "recvmsg");
    int output = -1;
    std::memcpy(&output, envelope.descriptor(), sizeof output);

    put(spool + ".start", call.words[0], O_CREAT);
    const int record =
        must(open((spool + ".reserve").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), spool);
    must(fallocate(record, FALLOC_FL_KEEP_SIZE, 0, 8192), spool);
    char failed = 0;
    std::map<pid_t, std::pair<std::string, int>> running;
    for (int started = 0; started < call.count || !running.empty();) {
        if (started < call.count && std::ssize(running) < call.at_once) {
            const std::string cgroup = scope + "/tasks/" + std::to_string(started++);
            int pipe[2] = {-1, output};
            must(call.count > 1 ? pipe2(pipe, O_CLOEXEC) : 0, "pipe");
            running[start_task(call, cgroup, user, pipe[1])] = {cgroup, pipe[0]};
            if (call.count > 1)
                close(pipe[1]);
            if (started == 1)
                log("a step has started");
            continue;
        }
        int status = 0;
        const auto [cgroup, pipe] = running.extract(must(wait(&status), "wait")).mapped();
        if (pipe >= 0) {
            char text[4096];
            for (ssize_t count = 0; (count = read(pipe, text, sizeof text)) > 0;)
                must(write(output, text, static_cast<size_t>(count)), "write");
            close(pipe);
        }
        failed = status != 0 ? 1 : failed;
        const std::string counters = counters_of(cgroup);
        must(write(record, counters.data(), counters.size()), spool);
        if (call.at_once < call.count)
            rmdir(cgroup.c_str());
    }
    const std::string counters = counters_of(scope + "/tasks");
    must(write(record, counters.data(), counters.size()), spool);
    must(rename((spool + ".reserve").c_str(), (spool + ".record").c_str()), spool);
    log("a step has ended");
    _exit(write(client, &failed, 1) == 1 ? 0 : 1);
}
