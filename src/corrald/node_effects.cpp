// The part of Node that stands between the core and the others: effects go out, and news comes in.
#include "base/overloaded.h"
#include "corrald/node.h"
#include "job/events.h"

#include <algorithm>

namespace corral {

JobServices Node::job_services() {
    const auto changed = [this](const Status& status) {
        jobs::News news{jobs::News::Kind::Progressed, status.id(), status.record.uid,
                        status.record.element()};
        news.status = &status;
        spread(news);
        if (!status.id().is_step() && !status.is_slurms())
            core_.raise(jobs::Kept{status});
        else if (!status.id().is_step())
            reconsider();
        else if (status.id().is_leader() && status.progress.slots && status.grant)
            core_.raise(jobs::SlotsUsed{status.id().job(), *status.grant, *status.progress.slots});
    };
    const auto ended = [this](const Id& id, const std::optional<Id>& element_of, State state) {
        spread(
            {.kind = jobs::News::Kind::Ended, .id = id, .element_of = element_of, .state = state});
    };
    const auto over = [this](const Id& job) {
        const Id id = job; // It may be a part of what is dropped.
        running_.drop(id);
        core_.raise(jobs::Over{id});
        reconsider();
    };
    return {services_, machine_, users_, idle_keepers_,
            changed,   ended,    over,   [this] { reconsider(); }};
}

void Node::perform(jobs::Effect& effect) {
    std::visit(Overloaded{
                   [this](jobs::News& news) { spread(news); },
                   [this](jobs::Save& save) { disk_.save(save); },
                   [this](jobs::FindRecord& order) { records_.find(order.job); },
                   [this](jobs::WriteRecord& order) { records_.write(order); },
                   [this](jobs::AwaitClient& order) { clients_.await(order.job, order.uid); },
                   [](jobs::Reply& reply) { reply.answer(reply.error ? &*reply.error : nullptr); },
                   [](jobs::Notice& notice) { log(Priority::Notice, "{}", notice.text); },
                   [this](jobs::Planned&) { after_pass(); },
                   [this](auto& order) { launches_.perform(order); },
               },
               effect);
}

void Node::spread(const jobs::News& news) {
    log_news(news);
    mailer_.on(news);
    clients_.on(news);
    observer_.on(news);
}

/// Keepers log what they do themselves.
void Node::log_news(const jobs::News& news) const {
    using enum jobs::News::Kind;
    if (const Entry* entry = news.kind == Submitted ? queue().find(news.id) : nullptr)
        log_submission(describe_waiting(*entry, *entry).record);
    else if (news.kind == Controlled)
        log_control(news.id, news.uid, news.deed, news.by);
    else if (news.kind == Closed)
        event::log_end(*news.record);
}

void Node::after_pass() {
    clients_.explain();
    memory_.follow_jobs();
    gpus_.follow_jobs();
    review_sessions();
    observer_.node_changed();
    if (recovered_ &&
        std::ranges::all_of(running_.all(), [](const auto& each) { return each.second->known(); }))
        finish_recovery();
}

void Node::review_sessions() {
    std::set<uid_t> present;
    for (const auto& [id, job] : running_.all()) {
        const Status& status = job->status();
        if (!job->known())
            return; // It may be anyone's.
        present.insert(status.record.uid);
        // Slurm's jobs open none, but the end of one would take their files too.
        if (status.grant && !status.is_slurms())
            sessions_.open(status.record.uid);
    }
    sessions_.keep_only(
        [&](uid_t uid) { return present.contains(uid) || queue().load_of(uid).jobs > 0; });
}

} // namespace corral
