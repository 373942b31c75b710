#include "plugin/step_link.h"

#include "bus/connection.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace corral::slurm {
namespace {

const bus::Target manager{"org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager"};

/// sd-bus applies a call's timeout only once it is connected, and a hung bus never lets it.
void await_connection(sd_bus* bus, Usec deadline) {
    while (check_sd(sd_bus_is_ready(bus), "cannot reach the bus") == 0) {
        const Usec left = deadline - monotonic_now();
        if (left <= 0us)
            fail(ErrorKind::Unavailable, "the system bus does not answer");
        if (check_sd(sd_bus_process(bus, nullptr), "cannot reach the bus") == 0)
            sd_bus_wait(bus, static_cast<uint64_t>(left.count()));
    }
}

} // namespace

StepLink::StepLink(const std::vector<std::string>& command, const Registration& step, Usec patience)
    : exit_patience_(patience) {
    const Usec deadline = monotonic_now() + patience;
    const bus::Connection bus(Mode::System);
    // Closed before its destructor can wait to flush it.
    const std::unique_ptr<sd_bus, void (*)(sd_bus*)> closer(bus.raw(), sd_bus_close);
    await_connection(bus.raw(), deadline);
    bus::Message call = bus.method(manager, "RegisterSlurmStep");
    call.append_byte_strings(command).append_options(to_value(step));
    bus::Message reply = bus.call(call, std::max<Usec>(deadline - monotonic_now(), 1ms));
    reply.read();
    socket_ = reply.read_fd();
    Fd self(static_cast<int>(check(syscall(SYS_pidfd_open, getpid(), 0), "cannot open a pidfd")));
    send_or_drop(socket_.get(), Letter::of(Hello{}, std::move(self)));
    launch_patience_ = deadline - monotonic_now();
}

void StepLink::task_forked(int rank, pid_t pid) {
    ask(Letter::of(TaskForked{rank, pid}), launch_patience_);
}

void StepLink::task_exited(int rank, int wait_status) {
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    ask(Letter::of(TaskExited{rank, wait_status, kibibyte * children.ru_maxrss}), exit_patience_);
}

void StepLink::say_goodbye() {
    send_or_drop(socket_.get(), Letter::of(Goodbye{}));
}

void StepLink::ask(Letter letter, Usec& patience) {
    send_or_drop(socket_.get(), std::move(letter));
    const Usec deadline = monotonic_now() + patience;
    for (Packet answer;; patience = deadline - monotonic_now()) {
        const Delivery delivery = receive_packet(socket_.get(), largest_letter_packet, answer);
        if (delivery == Delivery::Done)
            return;
        if (delivery == Delivery::Closed || patience <= 0us)
            fail(ErrorKind::Unavailable, "the step's keeper does not answer");
        pollfd readable{socket_.get(), POLLIN, 0};
        poll(&readable, 1, static_cast<int>(patience / 1ms) + 1);
    }
}

} // namespace corral::slurm
