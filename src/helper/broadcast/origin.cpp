#include "helper/broadcast/origin.h"

#include "helper/broadcast/fanout.h"

#include <set>

namespace corral::broadcast {
namespace {

/// Every round but the last loses a relay, so this is only reached when many die.
constexpr int most_rounds = 8;

/// One pass of the stream through one tree.
class Round {
public:
    Round(const Source& source, const Plan& plan, Summary& summary)
        : plan_(plan), summary_(summary),
          waiting_(plan.opening.below.begin(), plan.opening.below.end()),
          packer_(source, plan.opening.offer, plan.packing),
          fanout_(
              loop_, plan.opening, [this](const Report& report) { note(report); },
              [this] { pump(); }),
          frames_(loop_.on_io(packer_.ready_fd(), EPOLLIN, [this] { pump(); })) {
        if (plan.opening.below.empty()) {
            waiting_.emplace();
            fanout_.add_receiver(plan.start_receiver(plan.opening));
        }
        if (plan.progressed)
            display_ = loop_.every(
                100ms, [this] { plan_.progressed(packer_.progress(), waiting_.size()); });
    }

    /// Gives the hosts that may have made the copy, whether or not their word of it came through.
    std::set<std::string> run() {
        loop_.run();
        if (!all_sent_)
            return {};
        summary_.progress = packer_.progress();
        return accepted_;
    }

private:
    void note(const Report& report) {
        if (!report.is_outcome())
            accepted_.insert(report.host);
        else if (waiting_.erase(report.host) > 0)
            summary_.outcomes[report.host] = report;
    }

    void pump() {
        if (fanout_.done())
            return loop_.stop();
        if (fanout_.surveyed() && !std::exchange(resumed_, true))
            packer_.resume(fanout_.needs());
        while (fanout_.ready() && fanout_.has_room()) {
            auto frame = packer_.take();
            if (!frame)
                return frames_.set_events(EPOLLIN);
            all_sent_ = frame->type == FrameType::End;
            const auto size = static_cast<int64_t>(Frame::header_size + frame->stored.size());
            summary_.sent = summary_.sent + Bytes(size);
            fanout_.send(std::move(*frame));
        }
        frames_.set_events(0);
    }

    EventLoop loop_;
    const Plan& plan_;
    Summary& summary_;
    std::set<std::string> waiting_;
    std::set<std::string> accepted_;
    Packer packer_;
    Fanout fanout_;
    bool resumed_ = false;
    bool all_sent_ = false;
    Watch frames_;
    Watch display_;
};

/// Without hosts, it serves this node.
std::set<std::string> serve(const Source& source, Plan plan, Hosts hosts, bool force,
                            Summary& summary) {
    plan.opening.below = std::move(hosts);
    plan.opening.options.force = force;
    plan.opening.offer.seed = static_cast<int64_t>(random_number());
    return Round(source, plan, summary).run();
}

} // namespace

Summary send(const Source& source, Plan plan) {
    Opening& opening = plan.opening;
    opening.offer.tree = source.is_tree();
    opening.offer.lineage = source.lineage();
    Summary summary;
    const bool force = opening.options.force;
    auto may_have_copy = serve(source, plan, opening.below, force, summary);
    const auto drop_concluded = [&] {
        std::erase_if(opening.below,
                      [&](const std::string& host) { return summary.outcomes.contains(host); });
    };
    drop_concluded();
    summary.reparented = opening.below;
    for (int round = 2; round <= most_rounds; ++round) {
        // A host that finished unheard must replace our own copy. One that never took the offer
        // may hold the user's, so it gets no force that the user did not give.
        std::map<bool, Hosts> by_force;
        for (const std::string& host : opening.below)
            by_force[force || opening.offer.update || may_have_copy.contains(host)].push_back(host);
        for (const auto& [forced, hosts] : by_force)
            may_have_copy.merge(serve(source, plan, hosts, forced, summary));
        drop_concluded();
    }
    for (const std::string& host : opening.below)
        summary.outcomes[host] = {ReportType::Failed, host,
                                  format("lost its relay {} times", most_rounds)};
    return summary;
}

} // namespace corral::broadcast
