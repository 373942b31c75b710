#include "helper/broadcast/relay.h"

#include "helper/broadcast/fanout.h"

namespace corral::broadcast {
namespace {

class Relay {
public:
    Relay(int from_parent, int to_parent, const StartReceiver& start_receiver)
        : to_parent_(to_parent), start_receiver_(start_receiver), reader_(from_parent),
          input_(loop_.on_io(from_parent, EPOLLIN, [this] { read(); })),
          heartbeat_(loop_.every(route_.heartbeat(), [this] { tick(); })) {}

    void run() {
        report({ReportType::Alive});
        loop_.run();
    }

private:
    void report(const Report& report) const { write_all(to_parent_, report.line()); }

    void read() {
        auto frame = reader_.read();
        if (!frame)
            return;
        if (!fanout_)
            return open(Opening::open(std::move(*frame)));
        all_read_ = frame->type == FrameType::End;
        if (frame->type != FrameType::Ping)
            fanout_->send(std::move(*frame));
        update();
    }

    void open(const Opening& opening) {
        route_ = opening.route;
        heartbeat_ = loop_.every(route_.heartbeat(), [this] { tick(); });
        // The relays below connect while the receiver starts.
        fanout_.emplace(
            loop_, opening, [this](const Report& news) { report(news); }, [this] { update(); });
        try {
            fanout_->add_receiver(start_receiver_(opening));
        } catch (const Error& error) {
            report({ReportType::Failed, opening.host, error.what()});
        }
    }

    void update() {
        if (fanout_->done())
            return loop_.stop();
        if (fanout_->ready() && !std::exchange(said_ready_, true))
            report({ReportType::Ready});
        if (fanout_->surveyed() && !std::exchange(said_surveyed_, true))
            fanout_->needs().report([this](const Report& part) { report(part); });
        reading_ = !all_read_ && fanout_->has_room();
        input_.set_events(reading_ ? uint32_t{EPOLLIN} : 0);
    }

    /// A relay that only waits for a stalled peer still shows life, so that just the stalled one
    /// is dropped, by its own parent.
    void tick() {
        report({ReportType::Alive});
        silence_ = reader_.heard() || !reading_ ? 0us : silence_ + route_.heartbeat();
        if (silence_ > route_.timeout)
            fail(ErrorKind::Unavailable, "the sender was silent for {}",
                 format_duration(route_.timeout));
    }

    EventLoop loop_;
    int to_parent_;
    const StartReceiver& start_receiver_;
    FrameReader reader_;
    Route route_;
    std::optional<Fanout> fanout_;
    bool reading_ = true;
    bool all_read_ = false;
    bool said_ready_ = false;
    bool said_surveyed_ = false;
    Usec silence_{};
    Watch input_;
    Watch heartbeat_;
};

} // namespace

void relay(int from_parent, int to_parent, const StartReceiver& start_receiver) {
    set_nonblocking(from_parent);
    widen_pipe(from_parent); // Under sshd it is a pipe, too small for a block.
    Relay(from_parent, to_parent, start_receiver).run();
}

} // namespace corral::broadcast
