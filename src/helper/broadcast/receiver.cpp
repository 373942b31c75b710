#include "helper/broadcast/receiver.h"

#include "helper/broadcast/pipeline.h"
#include "helper/broadcast/unpacker.h"

#include <poll.h>
#include <sys/socket.h>

namespace corral::broadcast {
namespace {

constexpr int report_patience_msec = 30'000;

class Receiver {
public:
    Receiver(int socket, const ReceiverHooks& hooks)
        : socket_(socket), hooks_(hooks), reader_(socket) {}

    void run(const Placement& placement) {
        const Opening opening = read_opening();
        route_ = opening.route;
        next_seed_ = static_cast<uint64_t>(opening.offer.seed);
        const Pulse pulse = [this] { beat(); };
        Stage stage(placement, opening.offer, pulse);
        send_report(socket_, {ReportType::Ready});
        if (opening.offer.update) {
            Surveyor surveyor(stage);
            read_pass(FrameType::SurveyEnd, [&](const Record& record) { surveyor.apply(record); });
            surveyor.needs().report([this](const Report& part) { send_report(socket_, part); });
        }
        Unpacker unpacker(stage, opening.offer, pulse);
        read_pass(FrameType::End, [&](const Record& record) {
            unpacker.apply(record);
            progress_ = unpacker.progress();
        });
        unpacker.finish();
        progress_ = unpacker.progress();
        hooks_.committing();
        stage.publish();
    }

    const Progress& progress() const { return progress_; }

private:
    /// Only work that goes on, or a wait for the sender, shows life. A hung disk must not.
    void beat() {
        const Usec now = monotonic_now();
        if (now - last_beat_ < route_.heartbeat())
            return;
        last_beat_ = now;
        send_report(socket_, {ReportType::Alive});
        hooks_.progressed(progress_);
    }

    void wait(bool for_sender) {
        pollfd events[] = {{pipeline_.ready_fd(), POLLIN, 0}, {socket_, POLLIN, 0}};
        if (reader_.heard())
            silence_ = 0us;
        if (poll(events, for_sender ? 2 : 1, static_cast<int>(route_.heartbeat() / 1ms)) == 0 &&
            for_sender && (silence_ += route_.heartbeat()) > route_.timeout)
            fail(ErrorKind::Unavailable, "the sender was silent for {}",
                 format_duration(route_.timeout));
        beat();
    }

    Opening read_opening() {
        for (;; wait(true))
            if (auto frame = reader_.read())
                return Opening::open(std::move(*frame));
    }

    /// Gives whether the frame ends its pass.
    bool admit(Frame frame) {
        const FrameType type = frame.type;
        if (type == FrameType::Ping)
            return false;
        pipeline_.push(std::move(frame), [type, seed = next_seed_++](Frame& sealed, Coder& coder) {
            sealed = {.type = type, .stored = std::move(sealed).open(seed, coder)};
        });
        return type != FrameType::Block;
    }

    void read_pass(FrameType end, const std::function<void(const Record&)>& apply) {
        for (bool all_read = false;;) {
            while (!all_read && !pipeline_.full()) {
                auto frame = reader_.read();
                if (!frame)
                    break;
                all_read = admit(std::move(*frame));
            }
            const auto frame = pipeline_.take();
            if (!frame) {
                wait(!all_read && !pipeline_.full());
            } else if (frame->type == FrameType::Block) {
                for (std::string_view records = frame->stored.view(); !records.empty(); beat())
                    apply(read_record(records));
            } else if (frame->type == end) {
                return;
            } else {
                fail_invalid("the stream is corrupt: its frames are out of order");
            }
        }
    }

    int socket_;
    const ReceiverHooks& hooks_;
    FrameReader reader_;
    Pipeline pipeline_;
    Route route_;
    uint64_t next_seed_ = 0;
    Usec last_beat_ = monotonic_now();
    Usec silence_{};
    Progress progress_;
};

} // namespace

Reception receive(int socket, const Placement& placement, const ReceiverHooks& hooks) {
    set_nonblocking(socket);
    Receiver receiver(socket, hooks);
    Report outcome{ReportType::Copied};
    try {
        receiver.run(placement);
    } catch (const DestinationIsSource& error) {
        outcome = {ReportType::IsSource, "", error.what()};
    } catch (const std::exception& error) {
        outcome = {ReportType::Failed, "", error.what()};
    }
    send_report(socket, outcome);
    return {outcome, receiver.progress()};
}

void send_report(int socket, const Report& report) {
    const std::string line = report.line();
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t sent = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        pollfd room{socket, POLLOUT, 0};
        if (sent > 0) {
            rest.remove_prefix(static_cast<size_t>(sent));
        } else if (errno != EAGAIN || poll(&room, 1, report_patience_msec) == 0) {
            // Otherwise every later report would wait as long, and might follow half a line.
            shutdown(socket, SHUT_WR);
            return;
        }
    }
}

} // namespace corral::broadcast
