#include "helper/broadcast/receiver_unit.h"

#include "base/journal.h"
#include "bus/connection.h"
#include "helper/broadcast/origin.h"
#include "helper/broadcast/receiver.h"
#include "helper/broadcast/stage.h"
#include "helper/broadcast/transfer.h"

#include <unistd.h>

#include <csignal>

namespace corral::broadcast {
namespace {

constexpr int exit_not_copied = 1;
constexpr size_t largest_assignment = 1 << 20;
constexpr int most_attempts = 3;

Assignment read_assignment() {
    check(lseek(STDIN_FILENO, 0, SEEK_SET), "this is only for corrald to run");
    return from_value<Assignment>(parse_cbor(read_all(STDIN_FILENO, largest_assignment)));
}

/// Tells corrald how a transfer stands. The copy never depends on it.
class DaemonReporter {
public:
    explicit DaemonReporter(const Assignment& assignment) : assignment_(assignment) {}

    void progressed(const Progress& progress) {
        attempt({.progress = progress}, [this](const bus::Message& call) {
            sd_bus_message_set_auto_start(call.raw(), 0);
            sd_bus_send(bus_->raw(), call.raw(), nullptr);
            // Only as far as it goes without waiting, in case the bus is stuck.
            while (sd_bus_process(bus_->raw(), nullptr) > 0) {
            }
        });
    }

    /// The bus holds this call for a daemon that is restarting, and starts one that is down.
    void ended(const TransferStatus& status) {
        for (int i = 0; i < most_attempts; ++i)
            if (attempt(status, [this](const bus::Message& call) { bus_->call(call, 25s); }))
                return;
        log(Priority::Warning, "transfer {} ended as {} {}, and corrald cannot be told: {}",
            assignment_.transfer, name_of(status.state), status.reason, last_error_);
    }

private:
    bool attempt(const TransferStatus& status,
                 const std::function<void(const bus::Message&)>& send) {
        if (assignment_.transfer == 0)
            return true;
        try {
            if (!bus_)
                bus_.emplace(assignment_.session ? Mode::Session : Mode::System);
            const bus::Target transfer{node_service, transfer_path(assignment_.transfer),
                                       "org.corral.Node1.Receiver"};
            send(bus_->method(transfer, "Report").append_options(to_value(status)));
            return true;
        } catch (const Error& error) {
            last_error_ = error.what();
            bus_.reset();
            return false;
        }
    }

    const Assignment& assignment_;
    std::optional<bus::Connection> bus_;
    std::string last_error_;
};

/// For the bus's Copy: the sender is a thread of the receiver.
Reception copy(const Assignment& assignment, const ReceiverHooks& hooks) {
    std::pair<Fd, Fd> ends = make_stream_pair();
    auto sent = std::async(std::launch::async, [&assignment, socket = &ends.first] {
        Fd own = std::move(*socket);
        Plan plan{.opening = {}, .packing = {Compression{}}};
        plan.opening.offer.preserve = assignment.preserve;
        plan.opening.offer.update = assignment.update;
        plan.start_receiver = [&](const Opening&) { return Peer{.socket = std::move(own)}; };
        send(Source(assignment.source), plan);
    });
    Reception reception = receive(ends.second.get(), assignment.placement, hooks);
    try {
        sent.get();
    } catch (const Error& error) {
        reception.outcome = {ReportType::Failed, "", error.what()};
    }
    return reception;
}

} // namespace

int run_receiver() {
    const Assignment assignment = read_assignment();
    DaemonReporter daemon(assignment);
    const ReceiverHooks hooks{[&](const Progress& progress) { daemon.progressed(progress); },
                              // From here on, "cancelled" would be a lie.
                              [] { signal(SIGTERM, SIG_IGN); }};
    const auto [outcome, progress] = assignment.source.empty()
                                         ? receive(STDOUT_FILENO, assignment.placement, hooks)
                                         : copy(assignment, hooks);
    const bool copied = outcome.type == ReportType::Copied;
    daemon.ended(
        {copied ? TransferState::Completed : TransferState::Failed, outcome.cause, progress});
    return copied ? 0 : exit_not_copied;
}

int run_sweeper() {
    const Assignment assignment = read_assignment();
    Usec last_beat = monotonic_now();
    sweep(assignment.placement, [&] {
        if (monotonic_now() - last_beat > 200ms) {
            last_beat = monotonic_now();
            send_report(STDOUT_FILENO, {ReportType::Alive});
        }
    });
    if (environment_or("EXIT_CODE", "exited") == "exited")
        return 0;

    const std::string signal = environment_or("EXIT_STATUS", "?");
    const std::string& job = assignment.placement.options.job;
    TransferStatus status{TransferState::Failed, "the receiver was killed by SIG" + signal};
    if (signal == "TERM")
        status = {TransferState::Cancelled, cancellation_reason(job)};
    send_report(STDOUT_FILENO, {ReportType::Failed, "", status.reason});
    DaemonReporter(assignment).ended(status);
    return 0;
}

} // namespace corral::broadcast
