#include "helper/broadcast/fanout.h"

#include "helper/broadcast/launcher.h"

#include <algorithm>

namespace corral::broadcast {
namespace {

/// How far a quick peer may run ahead of a slow one.
constexpr size_t largest_backlog = 2 << 20;
/// Over all branches, so that a rack that is down cannot use up the descriptors.
constexpr size_t most_candidates = 64;

size_t widest_search(const Route& route) {
    return most_candidates / static_cast<size_t>(route.fanout);
}

/// How long a branch waits for its first hosts before it tries many at once. A login that is only
/// slow should not set that off, since all but one of them are then wasted.
Usec patience_for_login(const Route& route) {
    return std::min<Usec>(route.timeout / 4, 5s);
}

std::shared_ptr<const Parcel> parcel_of(Frame frame, std::string_view before = {}) {
    std::string head = std::string(before) + frame.header();
    return std::make_shared<Parcel>(Parcel{std::move(head), std::move(frame.stored)});
}

} // namespace

/// A host that is being tried as a branch's relay.
struct Fanout::Candidate {
    std::string host;
    std::unique_ptr<Link> link = nullptr;
    bool answered = false;
};

struct Fanout::Branch {
    std::deque<std::string> below; ///< Neither tried yet nor the relay.
    std::list<Candidate> candidates = {};
    size_t width = 1; ///< How many to try at once. It doubles as hosts turn out to be down.
    Usec searched{};
    Candidate* head = nullptr;
    bool is_receiver = false;
    bool ready = false;
    bool surveyed = false;
    bool head_concluded = false;
};

std::vector<Hosts> divide(const Hosts& hosts, int fanout) {
    const size_t count = std::min(hosts.size(), static_cast<size_t>(fanout));
    std::vector<Hosts> runs(count);
    for (size_t i = 0; i < hosts.size(); ++i)
        runs[i * count / hosts.size()].push_back(hosts[i]);
    return runs;
}

Fanout::Fanout(EventLoop& loop, Opening opening, Reporter reported, std::function<void()> changed)
    : loop_(loop), opening_(std::move(opening)), reported_(std::move(reported)),
      changed_(std::move(changed)), start_(loop.soon([this] { settle(); })),
      heartbeat_(loop.every(opening_.route.heartbeat(), [this] { tick(); })) {
    for (const Hosts& run : divide(std::exchange(opening_.below, {}), opening_.route.fanout))
        launch(branches_.emplace_back(Branch{{run.begin(), run.end()}}));
}

Fanout::~Fanout() = default;

void Fanout::add_receiver(Peer receiver) {
    Branch& branch = branches_.emplace_back(Branch{.below = {}, .is_receiver = true});
    branch.head = &branch.candidates.emplace_back(Candidate{opening_.host});
    branch.head->link = std::make_unique<Link>(
        loop_, std::move(receiver),
        [this, &branch](const Report& each) { on_report(branch, each); }, [this] { settle(); });
    open(branch);
}

void Fanout::launch(Branch& branch) {
    while (!branch.below.empty() && branch.candidates.size() < branch.width) {
        Candidate& candidate = branch.candidates.emplace_back(Candidate{branch.below.front()});
        branch.below.pop_front();
        const auto received = [this, &branch, &candidate](const Report& report) {
            candidate.answered = true;
            if (branch.head == &candidate)
                on_report(branch, report);
        };
        try {
            candidate.link = std::make_unique<Link>(
                loop_, Peer::spawn(launch_command(opening_.route.launcher, candidate.host)),
                received, [this] { settle(); });
        } catch (const Error& error) {
            fail_host(candidate.host, error.what());
            branch.candidates.pop_back();
        }
    }
}

/// Nothing has been sent yet, so a host that is down costs only itself: another takes its place.
void Fanout::choose_relay(Branch& branch) {
    branch.candidates.remove_if([&](Candidate& candidate) {
        if (const auto& cause = candidate.link->ended()) {
            fail_host(candidate.host, *cause);
            branch.width = std::min(branch.width + 1, widest_search(opening_.route));
            return true;
        }
        if (candidate.answered && !branch.head)
            branch.head = &candidate;
        return false;
    });
    if (!branch.head)
        return launch(branch);
    for (Candidate& candidate : branch.candidates)
        if (&candidate != branch.head)
            candidate.link->dismiss();
    // The slower ones may be down too, so they go where the fewest wait for them.
    branch.candidates.remove_if([&](const Candidate& candidate) {
        if (&candidate != branch.head)
            branch.below.push_back(candidate.host);
        return &candidate != branch.head;
    });
    open(branch);
}

void Fanout::open(Branch& branch) {
    Opening opening = opening_;
    opening.host = branch.head->host;
    opening.below.assign(branch.below.begin(), branch.below.end());
    branch.head->link->send(parcel_of(opening.seal(), stream_signature));
}

void Fanout::on_report(Branch& branch, Report report) {
    branch.ready = branch.ready || report.type == ReportType::Ready;
    branch.surveyed = branch.surveyed || report.type == ReportType::Surveyed;
    if (report.type == ReportType::Needs)
        needs_.add(report);
    if (report.type == ReportType::Ready && branch.is_receiver)
        reported_({ReportType::Accepted, opening_.host});
    if (report.type == ReportType::Accepted)
        reported_(report);
    if (!report.is_outcome())
        return;
    if (branch.is_receiver)
        report.host = opening_.host;
    branch.head_concluded = branch.head_concluded || report.host == branch.head->host;
    reported_(report);
}

void Fanout::fail_host(const std::string& host, const std::string& cause) const {
    reported_({ReportType::Failed, host, cause});
}

void Fanout::settle() {
    branches_.remove_if([this](Branch& branch) {
        if (!branch.head)
            choose_relay(branch);
        if (!branch.head)
            return branch.candidates.empty();
        const Link& link = *branch.head->link;
        if (link.ended() && !branch.head_concluded)
            fail_host(branch.head->host, *link.ended());
        // A unit keeps its socket open for a while after its receiver's last word.
        return link.ended() || (branch.head_concluded && !link.has_process());
    });
    changed_();
}

void Fanout::tick() {
    const auto ping = parcel_of(Frame::plain(FrameType::Ping));
    for (Branch& branch : branches_) {
        for (Candidate& candidate : branch.candidates)
            candidate.link->tick(opening_.route);
        // Or hosts that hang would use up their timeouts one after another.
        branch.searched += opening_.route.heartbeat();
        if (branch.searched >= patience_for_login(opening_.route))
            branch.width = widest_search(opening_.route);
        if (branch.head && !all_sent_ && branch.head->link->backlog() == 0)
            branch.head->link->send(ping);
    }
    settle();
}

void Fanout::send(Frame frame) {
    all_sent_ = frame.type == FrameType::End;
    const auto parcel = parcel_of(std::move(frame));
    for (Branch& branch : branches_)
        if (branch.head)
            branch.head->link->send(parcel);
}

bool Fanout::ready() const {
    return std::all_of(branches_.begin(), branches_.end(), std::mem_fn(&Branch::ready));
}

bool Fanout::surveyed() const {
    return std::all_of(branches_.begin(), branches_.end(), std::mem_fn(&Branch::surveyed));
}

bool Fanout::has_room() const {
    return std::none_of(branches_.begin(), branches_.end(), [](const Branch& branch) {
        return branch.head && branch.head->link->backlog() >= largest_backlog;
    });
}

bool Fanout::done() const {
    return branches_.empty();
}

} // namespace corral::broadcast
