// corral-ssh: the steps of a job of "corral ssh-proxy". ssh_job.h says how they work together.
#include "base/directory.h"
#include "base/error.h"
#include "base/event_loop.h"
#include "base/paths.h"
#include "base/program.h"
#include "base/socket.h"
#include "base/text.h"
#include "cli/child_program.h"
#include "cli/inside/ssh_job.h"
#include "cli/inside/sshd_config.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <list>

namespace corral::cli {
namespace {

// In the job's scratch folder, which only its owner can enter.
constexpr const char* socket_name = ".corral-ssh.socket";
constexpr const char* config_name = ".corral-sshd.conf";

constexpr size_t most_connections = 64;
constexpr Usec longest_server_start = 1min;
/// The server's last word on a connection, unless it has an error to tell.
constexpr std::string_view connection_over = "over";

/// Short enough for a socket, wherever the folder is.
std::string short_path(const Directory& folder, const std::string& name) {
    return format("/proc/self/fd/{}/{}", folder.fd(), name);
}

bool is_own_user(const Fd& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == getuid();
}

class SshServer {
public:
    SshServer(const Directory& scratch, std::string sshd, Usec linger);
    /// Until there has been no connection for the time of `linger`.
    void run() { loop_.run(); }

private:
    struct Connection {
        Fd socket; ///< To its step.
        Watch watch = {};
        pid_t sshd = 0;
    };
    using Connections = std::list<Connection>;

    void accept();
    void on_packet(Connections::iterator connection);
    void reap();
    void close(Connections::iterator connection, std::string_view last_word);

    EventLoop loop_;
    std::vector<std::string> command_;
    Usec linger_;
    Fd listener_;
    Connections connections_;
    Watch children_;
    Watch listening_;
    Watch idle_;
};

SshServer::SshServer(const Directory& scratch, std::string sshd, Usec linger)
    : command_{std::move(sshd), "-i", "-e", "-f", scratch.path_of(config_name)}, linger_(linger),
      listener_(listen_at(short_path(scratch, ".corral-ssh.new"))),
      children_(loop_.on_signal(SIGCHLD, [this] { reap(); })),
      listening_(loop_.on_io(listener_.get(), EPOLLIN, [this] { accept(); })),
      idle_(loop_.after(linger, [this] { loop_.stop(); })) {
    // It gets its name only now that it listens, so a refusal means that this process has gone.
    check(renameat(scratch.fd(), ".corral-ssh.new", scratch.fd(), socket_name), "cannot make {}",
          scratch.path_of(socket_name));
}

void SshServer::accept() {
    Fd socket = accept_from(listener_.get());
    if (!socket || !is_own_user(socket))
        return;
    idle_.reset();
    const auto added = connections_.insert(connections_.end(), {std::move(socket)});
    added->watch = loop_.on_io(added->socket.get(), EPOLLIN, [this, added] { on_packet(added); });
}

void SshServer::on_packet(Connections::iterator connection) {
    Packet packet;
    const Delivery delivery = receive_packet(connection->socket.get(), 16, packet);
    if (delivery == Delivery::WouldBlock)
        return;
    if (connection->sshd > 0) { // Its step has ended.
        kill(connection->sshd, SIGTERM);
        return close(connection, connection_over);
    }
    try {
        if (packet.fds.size() != 3)
            fail_invalid("a connection needs its stdin, stdout and stderr");
        if (connections_.size() > most_connections)
            fail(ErrorKind::LimitExceeded, "the job has {} ssh connections, which is the most",
                 most_connections);
        connection->sshd =
            spawn_apart(command_, {packet.fds[0].get(), packet.fds[1].get(), packet.fds[2].get()});
    } catch (const Error& error) {
        close(connection, error.what());
    }
}

void SshServer::reap() {
    for (pid_t pid = 0; (pid = waitpid(-1, nullptr, WNOHANG)) > 0;)
        if (const auto found = std::ranges::find(connections_, pid, &Connection::sshd);
            found != connections_.end())
            close(found, connection_over);
}

void SshServer::close(Connections::iterator connection, std::string_view last_word) {
    send_packet(connection->socket.get(), last_word);
    connections_.erase(connection);
    if (connections_.empty())
        idle_ = loop_.after(linger_, [this] { loop_.stop(); });
}

int serve(const Directory& scratch, const std::vector<std::string>& arguments) {
    const passwd* user = getpwuid(getuid());
    if (!user)
        fail(ErrorKind::NotFound, "no user has the uid {}", getuid());
    SshdSettings settings{user->pw_name, arguments[2], arguments[3], {}};
    for (char** variable = environ; *variable; ++variable)
        settings.environment.emplace_back(*variable);
    write_all(scratch.open(config_name, O_WRONLY | O_CREAT | O_TRUNC).get(), sshd_config(settings));
    const Usec linger(to_integer<int64_t>(arguments[4]).value_or(0));
    SshServer(scratch, arguments[1], linger).run();
    complain(format("the job ends, after {} without an ssh connection", format_duration(linger)));
    return 0;
}

/// The first connection can be quicker than the server.
void await_socket(EventLoop& loop, const Directory& scratch) {
    if (scratch.has(socket_name))
        return;
    const Fd changes(check(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "cannot watch files"));
    check(inotify_add_watch(changes.get(), scratch.path().c_str(), IN_MOVED_TO), "cannot watch {}",
          scratch.path());
    const Watch change = loop.on_io(changes.get(), EPOLLIN, [&] {
        if (char events[4096]; read(changes.get(), events, sizeof events) > 0)
            loop.stop();
    });
    const Watch limit = loop.after(longest_server_start, [&] {
        fail(ErrorKind::NotFound, "{} has been deleted; cancel the job, and connect again",
             scratch.path_of(socket_name));
    });
    while (!scratch.has(socket_name))
        loop.run();
}

int hand_over_connection(const Directory& scratch) {
    EventLoop loop;
    await_socket(loop, scratch);
    int status = 0;
    // ssh sends that to its ProxyCommand when it is done.
    const Watch hang_up = loop.on_signal(SIGHUP, [&] { loop.stop(); });
    const Fd server = connect_to(short_path(scratch, socket_name));
    if (!server || !await_send(server.get(), "serve", {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}))
        return exit_ssh_server_gone;
    const Watch answer = loop.on_io(server.get(), EPOLLIN, [&] {
        if (const auto word = await_packet(server.get(), 8192); !word)
            status = exit_ssh_server_gone;
        else if (word->data != connection_over)
            fail(ErrorKind::Failed, "{}", word->data);
        loop.stop();
    });
    loop.run();
    return status;
}

int run_ssh_step(const std::vector<std::string>& arguments) {
    const std::string scratch = environment_or("CORRAL_SCRATCH", "");
    if (!scratch.empty() && arguments.size() == 5 && arguments[0] == "serve")
        return serve(Directory(scratch), arguments);
    if (!scratch.empty() && arguments.size() == 1 && arguments[0] == "connect")
        return hand_over_connection(Directory(scratch));
    fail_invalid("this program is for \"corral ssh-proxy\"");
}

} // namespace
} // namespace corral::cli

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, corral::cli::run_ssh_step);
}
