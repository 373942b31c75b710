#include "broadcast/origin.h"

#include "broadcast/fanout.h"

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
              loop_, plan.opening, [this](const Report& outcome) { conclude(outcome); },
              [this] { pump(); }),
          frames_(loop_.on_io(packer_.ready_fd(), EPOLLIN, [this] { pump(); })) {
        if (waiting_.empty()) {
            waiting_.emplace();
            fanout_.add_receiver(plan.start_receiver(plan.opening));
        }
        if (plan.progressed)
            display_ = loop_.every(
                100ms, [this] { plan_.progressed(packer_.progress(), waiting_.size()); });
    }

    /// Gives whether the stream's end went out.
    bool run() {
        loop_.run();
        if (all_sent_)
            summary_.progress = packer_.progress();
        return all_sent_;
    }

private:
    void conclude(const Report& outcome) {
        if (waiting_.erase(outcome.host) > 0)
            summary_.outcomes[outcome.host] = outcome;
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
    Packer packer_;
    Fanout fanout_;
    bool resumed_ = false;
    bool all_sent_ = false;
    Watch frames_;
    Watch display_;
};

} // namespace

Summary send(const Source& source, Plan plan) {
    Opening& opening = plan.opening;
    opening.offer.tree = source.is_tree();
    opening.offer.lineage = source.lineage();
    Summary summary;
    for (int round = 1;; ++round) {
        opening.offer.seed = static_cast<int64_t>(random_number());
        // A host may have finished unheard. It had taken the offer, so what it has is our own copy.
        if (Round(source, plan, summary).run())
            opening.options.force = true;
        std::erase_if(opening.below,
                      [&](const std::string& host) { return summary.outcomes.contains(host); });
        if (opening.below.empty() || round == most_rounds)
            break;
        if (round == 1)
            summary.reparented = opening.below;
    }
    for (const std::string& host : opening.below)
        summary.outcomes[host] = {ReportType::Failed, host,
                                  format("lost its relay {} times", most_rounds)};
    return summary;
}

} // namespace corral::broadcast
