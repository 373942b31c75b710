// One node of the relay tree: hands each frame to its own receiver and to the relays below it.
#pragma once

#include "helper/broadcast/link.h"

#include <list>

namespace corral::broadcast {

/// Divides hosts into at most `fanout` runs of nearly equal length. Neighbours stay together,
/// because they are likely to share a switch.
std::vector<Hosts> divide(const Hosts& hosts, int fanout);

class Fanout {
public:
    /// Starts the relays for opening.below. `reported` gets each host's acceptance and its outcome;
    /// a host whose relay is lost gets no outcome. `changed` follows every change of state.
    Fanout(EventLoop& loop, Opening opening, Reporter reported, std::function<void()> changed);
    ~Fanout();

    void add_receiver(Peer receiver);
    /// Only once ready().
    void send(Frame frame);

    bool ready() const;
    bool has_room() const;
    bool surveyed() const;
    bool done() const;
    const Needs& needs() const { return needs_; }

private:
    struct Branch;
    struct Candidate;

    void launch(Branch& branch);
    void choose_relay(Branch& branch);
    void open(Branch& branch);
    void on_report(Branch& branch, Report report);
    void fail_host(const std::string& host, const std::string& cause) const;
    void settle();
    void tick();

    EventLoop& loop_;
    Opening opening_;
    Reporter reported_;
    std::function<void()> changed_;
    std::list<Branch> branches_;
    Needs needs_;
    bool all_sent_ = false;
    Watch start_;
    Watch heartbeat_;
};

} // namespace corral::broadcast
