// floor-server: the least that a step can cost, for the benchmark of launches. It keeps four
// keepers ready, each in a scope of its own, and moves their records to one file, which it syncs.
#include "floor.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

[[noreturn]] void keep_one_step(const std::string& scope, const std::string& spool, int listener);

namespace {

constexpr int ready_keepers = 4;
constexpr const char* systemd = "org.freedesktop.systemd1";
constexpr const char* manager_path = "/org/freedesktop/systemd1";
constexpr const char* manager = "org.freedesktop.systemd1.Manager";

void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "cannot %s\n", what);
        std::exit(1);
    }
}

struct Server {
    struct Keeper {
        Server* server;
        int step;
        int placed; ///< Tells it that it is in its scope.
    };

    sd_event* loop = nullptr;
    sd_bus* bus = nullptr;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int history = -1;
    int steps = 0;
    std::map<std::string, Keeper> keepers;

    static std::string scope_of(int step) { return "floor" + std::to_string(step) + ".scope"; }
    static std::string spool_of(int step) { return "/var/lib/floor/" + std::to_string(step); }

    void start_keeper() {
        const int step = steps++;
        const std::string scope = scope_of(step);
        int placed[2];
        require(pipe2(placed, O_CLOEXEC) == 0, "make a pipe");
        const pid_t pid = fork();
        require(pid >= 0, "fork");
        if (char go = 0; pid == 0 && read(placed[0], &go, 1) == 1)
            keep_one_step("/sys/fs/cgroup/floor.slice/" + scope, spool_of(step), listener);
        close(placed[0]);
        Keeper& keeper = keepers[scope] = {this, step, placed[1]};
        sd_event_source* watch = nullptr;
        require(sd_event_add_child(loop, &watch, pid, WEXITED, on_keeper_exit, &keeper) >= 0 &&
                    sd_bus_call_method_async(
                        bus, nullptr, systemd, manager_path, manager, "StartTransientUnit", nullptr,
                        nullptr, "ssa(sv)a(sa(sv))", scope.c_str(), "fail", 4, "TasksMax", "t",
                        UINT64_MAX, "PIDs", "au", 1, pid, "Slice", "s", "floor.slice", "Delegate",
                        "b", 1, 0) >= 0,
                "make a scope");
    }

    static int on_job_removed(sd_bus_message* signal, void* data, sd_bus_error*) {
        auto& keepers = static_cast<Server*>(data)->keepers;
        const char* unit = "";
        sd_bus_message_read(signal, "uos", nullptr, nullptr, &unit);
        if (const auto found = keepers.find(unit); found != keepers.end())
            require(write(found->second.placed, "", 1) == 1, "start a keeper");
        return 0;
    }

    static int on_keeper_exit(sd_event_source* source, const siginfo_t* exit, void* data) {
        const auto [server, step, placed] = *static_cast<Keeper*>(data);
        require(exit->si_status == 0, "keep a step");
        sd_event_source_unref(source);
        close(placed);
        server->keepers.erase(scope_of(step));
        server->start_keeper();
        const std::string spool = spool_of(step);
        const int record = open((spool + ".record").c_str(), O_RDONLY | O_CLOEXEC);
        // Steps that end together share a sync.
        require(sendfile(server->history, record, nullptr, 1 << 30) > 0 &&
                    (step % ready_keepers != 0 || fdatasync(server->history) == 0),
                "file a record");
        close(record);
        unlink((spool + ".start").c_str());
        unlink((spool + ".record").c_str());
        return 0;
    }
};

} // namespace

int main() {
    Server server;
    mkdir("/var/lib/floor", 0700);
    server.history = open("/var/lib/floor/history", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const auto* address = reinterpret_cast<const sockaddr*>(&floor_address);
    require(bind(server.listener, address, sizeof floor_address) == 0 &&
                chmod(floor_address.sun_path, 0666) == 0 && listen(server.listener, SOMAXCONN) == 0,
            "listen");
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, nullptr);
    require(sd_event_new(&server.loop) >= 0 && sd_bus_open_system(&server.bus) >= 0 &&
                sd_bus_attach_event(server.bus, server.loop, 0) >= 0 &&
                sd_bus_match_signal(server.bus, nullptr, systemd, manager_path, manager,
                                    "JobRemoved", Server::on_job_removed, &server) >= 0 &&
                sd_bus_call_method(server.bus, systemd, manager_path, manager, "Subscribe", nullptr,
                                   nullptr, "") >= 0,
            "reach systemd");
    for (int i = 0; i < ready_keepers; ++i)
        server.start_keeper();
    sd_notify(0, "READY=1");
    return sd_event_loop(server.loop);
}
