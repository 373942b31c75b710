// The part of Pass that goes through the waiting jobs in their order.
#include "scheduler/pass.h"

#include <algorithm>
#include <climits>

namespace corral {
namespace {

/// Between the passes of a search, which so takes a small part of the daemon's time.
constexpr Usec search_pause = 10ms;
/// Time alone makes it another user's turn, if a sweep runs and nothing else happens.
constexpr Usec sweep_review = 1min;

} // namespace

const Cursor::Candidate* Cursor::peek() {
    for (;;) {
        if (head_ != heads_.end() && (open_.empty() || head_->first < open_.begin()->first))
            open_.insert(*head_++);
        if (open_.empty())
            return nullptr;
        const auto [turn, line] = *open_.begin();
        const auto job = line->jobs.find(turn);
        const auto gone = taken_.find(turn.job);
        if (gone == taken_.end() || gone->second < job->second)
            return &*open_.begin();
        leave_line();
        if (std::next(job) != line->jobs.end())
            open_.emplace(std::next(job)->first, line);
    }
}

Pass::Pass(const Situation& situation, const Plan& before)
    : situation_(situation), before_(before), pool_(situation.hardware, situation.config),
      calendar_(situation.reservations, pool_, situation.now), preemption_(situation, pool_, plan_),
      taken_(situation.taken) {
    running_.reserve(situation.running.size());
    for (const Holding& job : situation.running)
        hold(job);
    std::set<std::pair<Usec, Id>, std::greater<>> idle;
    for (const Holding& job : running_)
        if (job.idle)
            idle.emplace(*job.idle, job.job);
    for (const auto& [time, job] : idle)
        idle_.push_back(job);
    for (const RunningSweep& sweep : situation.sweeps)
        plan_.slots[sweep.rest.job].most =
            std::min(static_cast<int>(sweep.open.size()), sweep.wanted);
    for (const auto& [uid, lines] : situation.waiting.users())
        if (const UserLimits* limits = situation.is_closed ? nullptr : situation.limits_of(uid))
            users_.emplace(uid, User{uid, *limits, Cursor(lines, taken_)});
}

Plan Pass::run() && {
    for (const Plan::Newcomer& newcomer : before_.newcomers)
        hold(newcomer.running);
    for (const Plan::Newcomer& newcomer : before_.newcomers)
        renew(newcomer);
    if (!before_.asker && !situation_.sweeps.empty())
        reopen_slots(best_rival());
    renew_promise();
    grow_limits(false);
    if (const auto asker =
            before_.asker && !plan_.unfinished ? find_again(*before_.asker) : std::nullopt)
        consider(*asker);
    take_turns(tier::scavenging);
    if (!plan_.unfinished)
        reopen_slots(std::nullopt);
    if (!situation_.ignores_scavengers) {
        grow_limits(true);
        take_turns(INT_MAX);
    }
    for (auto& [uid, user] : users_)
        if (const auto* unseen = plan_.unfinished ? nullptr : user.cursor.peek())
            search(user, unseen->first);
    if (std::ranges::any_of(situation_.sweeps, [this](const RunningSweep& sweep) {
            return others_wait(plan_, sweep.rest.uid);
        }))
        plan_.pass_by(situation_.now + sweep_review);
    if (plan_.unfinished || !plan_.searches.empty())
        plan_.pass_by(situation_.now + search_pause);
    if (plan_.unfinished)
        plan_.passed_over.insert(before_.passed_over.begin(), before_.passed_over.end());
    preemption_.finish();
    return std::move(plan_);
}

/// Only a job of a higher priority takes it away.
void Pass::renew_promise() {
    const auto holder = [this] {
        return before_.promise ? find_again(before_.promise->job) : std::nullopt;
    };
    if (const auto job = holder())
        take_turns(std::get<int>(rank(job->claimant.uid, job->turn)));
    const auto job = promised_ ? std::nullopt : holder();
    if (job && plan_.unfinished) {
        plan_.promise = before_.promise;
    } else if (job) {
        const std::vector<Holding> withheld = withhold_slots(*job);
        renewing_ = true;
        consider(*job);
        renewing_ = false;
        for (const Holding& slot : withheld)
            release(slot);
    }
}

/// An array's place passes to an element of it that has come back to wait.
std::optional<Pass::Contender> Pass::find_again(const Id& job) {
    const Lines::Place* place = situation_.waiting.find(job);
    if (!place || !users_.contains(place->uid))
        return std::nullopt;
    Turn first = place->turn();
    if (std::exchange(first.is_array, false))
        first.job = {};
    const auto& [turn, count] = *place->line->jobs.lower_bound(first);
    if (taken_[turn.job] >= count)
        return std::nullopt;
    const SharedDemand& demand = place->line->demand;
    return Contender{turn, demand, {place->uid, users_.at(place->uid).limits, *demand}};
}

std::optional<Usec> Pass::overdue_since(uid_t uid) const {
    const auto found = before_.passed_over.find(uid);
    if (found == before_.passed_over.end() || situation_.now - found->second.since < Plan::patience)
        return std::nullopt;
    return found->second.since;
}

Pass::Rank Pass::rank(uid_t uid, const Turn& turn, bool is_waiting) {
    if (turn.tier < tier::reserved)
        return {turn.tier, Usec(turn.place), 0, turn.submitted};
    if (turn.tier >= tier::scavenging)
        return {turn.tier, {}, scavenged_[uid], turn.submitted};
    if (situation_.config.order == Order::Submission)
        return {turn.tier, {}, 0, turn.submitted};
    const std::optional<Usec> overdue = is_waiting ? overdue_since(uid) : std::nullopt;
    return {overdue ? std::min(turn.tier, tier::overdue) : turn.tier, overdue.value_or(Usec::max()),
            burden_of(situation_, uid, shares_[uid]), turn.submitted};
}

void Pass::take_turns(int below_tier) {
    std::multimap<Rank, User*> turns;
    const auto line_up = [&](User& user) {
        if (const auto* next = user.looks_left > 0 ? user.cursor.peek() : nullptr)
            if (next->first.tier < below_tier)
                turns.emplace(rank(user.uid, next->first), &user);
    };
    for (auto& [uid, user] : users_)
        line_up(user);
    while (!turns.empty() && chosen_ < Plan::most_starts) {
        User& user = *turns.extract(turns.begin()).mapped();
        const auto [turn, line] = *user.cursor.peek();
        if (!consider({turn, line->demand, {user.uid, user.limits, *line->demand}})) {
            user.cursor.leave_line();
            --user.looks_left;
        }
        line_up(user);
    }
    plan_.unfinished = plan_.unfinished || !turns.empty();
}

/// Looks at some of the demands beyond the depth, so that in the end none is left out.
void Pass::search(User& user, const Turn& unseen) {
    const auto earlier = before_.searches.find(user.uid);
    const bool goes_on = earlier != before_.searches.end();
    if ((!goes_on && situation_.unchanged) || (promised_ && pool_.free_cpus().empty()) ||
        (situation_.ignores_scavengers && unseen.tier >= tier::scavenging))
        return;
    const bool again = goes_on && (earlier->second.again || !situation_.unchanged);
    const auto& heads = situation_.waiting.users().at(user.uid).heads;
    auto head = heads.lower_bound(goes_on ? std::max(earlier->second.next, unseen) : unseen);
    for (int looks = 0; head != heads.end() && looks < Plan::depth; ++looks, ++head) {
        const auto& [turn, line] = *head;
        if (taken_[turn.job] < line->jobs.at(turn) &&
            consider({turn, line->demand, {user.uid, user.limits, *line->demand}})) {
            plan_.unfinished = true;
            break;
        }
    }
    if (head != heads.end())
        plan_.searches[user.uid] = {head->first, again};
    else if (again)
        plan_.searches[user.uid] = {unseen};
}

/// True if it gets its resources.
bool Pass::consider(const Contender& job) {
    const bool scavenges = situation_.config.partition_of(job.demand->partition).preemptible;
    if (plan_.reasons.contains(job.turn.job) || (scavenges && situation_.ignores_scavengers))
        return false;
    std::optional<Reason> reason;
    try {
        reason = scavenges ? try_scavenging(job) : try_start(job);
    } catch (const Error& error) {
        reason = impossible(error);
    }
    if (!reason)
        return ++chosen_, true;
    if (reason->kind != Wait::Impossible && reason->kind != Wait::Node &&
        reason->kind != Wait::Reservation && !scavenges &&
        !plan_.passed_over.contains(job.claimant.uid))
        note_passed_over(users_.at(job.claimant.uid), job.turn.job);
    plan_.reasons.emplace(job.turn.job, std::move(*reason));
    return false;
}

void Pass::note_passed_over(User& user, const Id& job) {
    const auto earlier = before_.passed_over.find(user.uid);
    // An array keeps its id while its elements start.
    const bool still = earlier != before_.passed_over.end() && earlier->second.job == job &&
                       std::ranges::count(plan_.starts, job, &Plan::Start::job) == 0;
    plan_.passed_over[user.uid] = {job, still ? earlier->second.since : situation_.now};
    if (still && overdue_since(user.uid))
        user.overdue = job;
}

Plan schedule(const Situation& situation, const Plan& before) {
    return Pass(situation, before).run();
}

} // namespace corral
