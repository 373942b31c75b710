#include "plugin/step_link.h"

#include "bus/retry.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace corral::slurm {
namespace {

const bus::Target manager{"org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager"};

/// For the messages of some thousand tasks, while no keeper reads them yet.
constexpr int room_for_messages = 4 << 20;

/// sd-bus applies a call's timeout only once it is connected, and a hung bus never lets it.
void await_connection(sd_bus* bus, Usec deadline) {
    while (check_sd(sd_bus_is_ready(bus), "cannot reach the bus") == 0) {
        const Usec left = deadline - monotonic_now();
        if (left <= 0us) {
            sd_bus_close(bus); // Or its destructor would wait to flush it.
            fail(ErrorKind::Unavailable, "the system bus does not answer");
        }
        if (check_sd(sd_bus_process(bus, nullptr), "cannot reach the bus") == 0)
            sd_bus_wait(bus, static_cast<uint64_t>(left.count()));
    }
}

std::unique_ptr<bus::Connection> connect_by(Usec deadline) {
    for (bus::Backoff backoff;;) {
        try {
            auto connection = std::make_unique<bus::Connection>(Mode::System);
            await_connection(connection->raw(), deadline);
            return connection;
        } catch (const Error& error) {
            const Usec pause = backoff.next();
            if (!bus::was_turned_away(error) || monotonic_now() + pause >= deadline)
                throw;
            std::this_thread::sleep_for(pause);
        }
    }
}

Fd register_over_bus(const Register& step, Usec deadline) {
    const auto bus = connect_by(deadline);
    // Closed before its destructor can wait to flush it.
    const std::unique_ptr<sd_bus, void (*)(sd_bus*)> closer(bus->raw(), sd_bus_close);
    bus::Message call = bus->method(manager, "RegisterSlurmStep");
    call.append_byte_strings(step.command).append_options(to_value(step.step));
    bus::Message reply = bus->call(call, std::max<Usec>(deadline - monotonic_now(), 1ms));
    reply.read();
    return reply.read_fd();
}

/// The daemon's socket needs no answer, however slow the daemon is. The bus starts a daemon that
/// is not running.
Fd register_step(const Register& step, Usec deadline) {
    Fd socket = connect_to(socket_folder(Paths(Mode::System)) + "/" + daemon_socket);
    if (!socket)
        return register_over_bus(step, deadline);
    send_or_drop(socket.get(), Message::of(step));
    return socket;
}

Fd open_pidfd(pid_t pid) {
    return Fd(static_cast<int>(check(syscall(SYS_pidfd_open, pid, 0), "cannot open a pidfd")));
}

} // namespace

void StepLink::Line::send(Message message) {
    send_or_drop(socket.get(), std::move(message));
    ++unanswered;
}

std::optional<Message> StepLink::Line::await(Usec& patience) {
    const Usec deadline = monotonic_now() + patience;
    for (Packet answer; unanswered > 0; patience = deadline - monotonic_now()) {
        const Delivery delivery = receive_packet(socket.get(), largest_message_packet, answer);
        if (delivery == Delivery::Done && --unanswered == 0)
            return unseal(std::move(answer));
        if (delivery == Delivery::Done)
            continue;
        if (delivery == Delivery::Closed || patience <= 0us)
            break;
        pollfd readable{socket.get(), POLLIN, 0};
        poll(&readable, 1, static_cast<int>(patience / 1ms) + 1);
    }
    return std::nullopt;
}

StepLink::StepLink(const Register& step, Usec patience)
    : stepd_(getpid()), is_extern_(step.step.step_id == "extern"),
      is_batch_(step.step.step_id == "batch"), exit_patience_(patience),
      energy_patience_(patience) {
    const Usec deadline = monotonic_now() + patience;
    keeper_.socket = register_step(step, deadline);
    setsockopt(keeper_.socket.get(), SOL_SOCKET, SO_SNDBUFFORCE, &room_for_messages,
               sizeof room_for_messages);
    auto [ours, theirs] = make_socket_pair();
    energy_.socket = std::move(ours);
    Message hello = Message::of(Hello{}, open_pidfd(stepd_));
    hello.fds.push_back(std::move(theirs));
    send_or_drop(keeper_.socket.get(), std::move(hello));
    launch_patience_ = deadline - monotonic_now();
}

void StepLink::task_forked(int rank, pid_t pid) {
    has_tasks_ = true;
    const Usec now = monotonic_now();
    Message forked =
        Message::of(TaskForked{is_extern_ ? 0 : rank, pid, now, now + launch_patience_},
                    open_pidfd(is_extern_ ? stepd_ : pid));
    if (is_batch_)
        forked.fds.push_back(Fd::duplicate(STDERR_FILENO));
    ask(std::move(forked), launch_patience_);
}

void StepLink::task_exited(int rank, int wait_status) {
    TaskExited exited{rank, wait_status, {}, monotonic_now()};
    // With contain_spank this runs in a child of slurmstepd's, which has reaped nothing.
    if (rusage children{}; getpid() == stepd_ && getrusage(RUSAGE_CHILDREN, &children) == 0)
        exited.max_rss = kibibyte * children.ru_maxrss;
    ask(Message::of(exited), exit_patience_);
}

void StepLink::say_goodbye() {
    // A step without tasks has not waited yet, and the job's epilog must not overtake it.
    if (is_extern_ || asked_ == 0)
        return ask(Message::of(Goodbye{}), exit_patience_);
    send_or_drop(keeper_.socket.get(), Message::of(Goodbye{}));
}

bool StepLink::is_kept() {
    Usec none{};
    keeper_.await(none);
    // A step that forked no task has nothing to guard.
    return !has_tasks_ || keeper_.unanswered < asked_;
}

void StepLink::ask(Message message, Usec& patience) {
    keeper_.send(std::move(message));
    ++asked_;
    if (!keeper_.await(patience))
        fail(ErrorKind::Unavailable, "the step's keeper does not answer");
}

energy::Interim StepLink::energy() {
    if (!has_tasks_)
        return {0.0, 0.0};
    Usec patience{};
    energy_.await(patience);
    // A keeper that has missed one question is not waited for until it has answered that one.
    if (energy_.unanswered > 0)
        return {};
    energy_.send(Message::of(AskEnergy{}));
    patience = energy_patience_;
    const auto message = energy_.await(patience);
    const auto answer = message ? message->as<EnergySoFar>() : std::nullopt;
    return answer ? answer->figures : energy::Interim();
}

} // namespace corral::slurm
