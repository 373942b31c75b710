#include "jobs/dispatcher.h"

#include <algorithm>

namespace corral::jobs {
namespace {

/// How much of users' recent use a crash may forget.
constexpr Usec use_interval = 5min;
constexpr Usec longest_pause = 8s;
constexpr int64_t effort_of_starts = 5000;
constexpr size_t longest_terms_in_reason = 200;

std::string describe_obstacle(const Entry& entry, Wait obstacle, bool by_admin) {
    const auto terms = [&] { return entry.dependency.describe(true, longest_terms_in_reason); };
    switch (obstacle) {
    case Wait::DependencyFailed:
        return "a dependency that can never be met: " + terms();
    case Wait::Dependency:
        return "its dependency: " + terms();
    case Wait::Held:
        return format("its release{}{}", by_admin ? " by an administrator" : "",
                      entry.held_because ? ", since " + *entry.held_because : "");
    case Wait::BeginTime:
        return "its begin time";
    case Wait::Impossible:
        return "nothing: it can no longer end by its deadline";
    default:
        return "its client to find the new daemon";
    }
}

} // namespace

void Dispatcher::resume(const RecentUse& use) {
    use_ = use;
    use_saved_ = lives_.now.monotonic;
}

void Dispatcher::reconsider() {
    planned_at_ = seen_at_ = -1;
}

Usec Dispatcher::next_pass() const {
    return planned_at_ == queue_.effort() ? next_pass_ : 0us;
}

/// A job that its owner has suspended is resumed when it must be, so it has an end too.
std::optional<Usec> Dispatcher::end_of(const Run& run, std::optional<Usec> limit) const {
    if (run.phase == Phase::Completing)
        return lives_.now.wall;
    if (!limit || (run.phase == Phase::Suspended && run.suspender != Suspender::Owner))
        return std::nullopt;
    return lives_.now.wall + *limit - run.stopwatch.elapsed(lives_.now.monotonic);
}

std::string Dispatcher::objection_to(uid_t uid) {
    return uid == failed_user_ && lives_.now.monotonic < failed_user_until_
               ? paused_for_
               : node_.objection_to(uid);
}

Situation Dispatcher::situation(const Lines& lines, const Conditions& conditions) {
    Situation now{
        node_.hardware(), node_.config(),
        [this](uid_t uid) { return objection_to(uid).empty() ? node_.limits_of(uid) : nullptr; },
        lines};
    now.now = lives_.now.wall;
    now.use = use_;
    now.blocked_by = conditions.blocked_by;
    if (conditions.drains_at)
        now.closes_at = *conditions.drains_at - node_.config().policy.kill_wait;
    for (const Id& job : queue_.runs())
        if (const Entry& entry = *queue_.find(job); entry.run->grant)
            now.running.push_back({entry.uid, entry.run->grant,
                                   end_of(*entry.run, entry.run->time_limit),
                                   entry.run->memory_in_use});
    return now;
}

/// Why nothing starts from the queue; empty if there is no such reason.
std::string Dispatcher::closure(const Conditions& conditions) const {
    return !conditions.closed.empty()             ? conditions.closed
           : lives_.now.monotonic < paused_until_ ? paused_for_
                                                  : conditions.booting;
}

Dispatcher::Seen& Dispatcher::seen() {
    if (std::exchange(seen_at_, queue_.effort()) != queue_.effort() || !seen_) {
        const Conditions conditions = node_.conditions();
        seen_.emplace(Seen{situation(queue_.lines(), conditions), closure(conditions)});
    }
    return *seen_;
}

void Dispatcher::pass(const std::set<uid_t>& left_alone) {
    const Instant now = lives_.now;
    const Conditions conditions = node_.conditions();
    use_.advance(now.wall, shares_);
    Situation seen = situation(queue_.lines(), conditions);
    seen.unchanged = planned_at_ == queue_.effort() && !plan_.searches.empty();
    const bool is_open = closure(conditions).empty();
    plan_ = is_open ? schedule(seen, plan_) : Plan();
    const std::vector<Plan::Start> starts = std::exchange(plan_.starts, {});
    const int64_t effort = planned_at_ = queue_.effort();
    for (const Plan::Start& chosen : starts) {
        if (left_alone.contains(chosen.running.uid) || queue_.effort() > effort + effort_of_starts)
            continue;
        try {
            start(chosen);
            seen.running.push_back(chosen.running);
        } catch (const Error& error) {
            pause(chosen.running.uid, format("the node, which has no id for it: {}", error.what()));
        }
    }
    shares_ = shares_held(seen);
    seen_.reset();
    resume_suspended();

    const bool use_is_due = now.monotonic - use_saved_ > use_interval && !use_.node_seconds.empty();
    use_saved_ = use_is_due ? now.monotonic : use_saved_;
    lives_.save_use(use_, use_is_due);
    next_pass_ =
        std::min({plan_.next_pass.value_or(Usec::max()), conditions.drains_at.value_or(Usec::max()),
                  shares_.empty() ? Usec::max() : now.wall + 1min});
    for (const Usec until : {paused_until_, failed_user_until_})
        if (until > now.monotonic)
            next_pass_ = std::min(next_pass_, now.wall + until - now.monotonic);
    lives_.emit(Planned{});
}

void Dispatcher::start(const Plan::Start& chosen) {
    const Entry& entry = *queue_.find(chosen.job);
    // The lines can be behind, for a moment after an array's limit has been lowered.
    if (const auto& array = queue_.find(entry.origin())->array; array && array->room() == 0)
        return;
    if (!entry.array)
        return claim(entry.id, chosen.running);
    const Id element =
        queue_.split_off(entry.id, entry.array->ready.front(), node_.take_id(), true).id;
    if (entry.started == 0us)
        queue_.change(entry.id, [this](Entry& array) { array.started = lives_.now.wall; });
    claim(element, chosen.running);
}

void Dispatcher::claim(const Id& job, const Holding& share, Papers papers) {
    queue_.change(job, [&](Entry& entry) {
        entry.started = lives_.now.wall;
        if (const Usec left = std::max<Usec>(entry.deadline - entry.started, 1s);
            entry.deadline > 0us && left < entry.demand->time_limit.value_or(Usec::max())) {
            Demand shortened = *entry.demand;
            shortened.time_limit = std::chrono::floor<std::chrono::seconds>(left);
            entry.demand = queue_.share(shortened);
        }
        if (!entry.run)
            entry.run = std::make_shared<Run>();
        entry.run->grant = share.grant;
        entry.run->time_limit = entry.demand->time_limit;
    });
    lives_.happen(job, life::Event::Chosen, {{}, std::move(papers)});
    queue_.set_dependency(job, {});
}

void Dispatcher::start_now(StartNow request) {
    request.entry.demand = queue_.share(*request.entry.demand);
    const Entry& entry = queue_.add(std::move(request.entry));
    const Id job = entry.id;
    Conditions conditions = node_.conditions();
    // A unit that the boot waits for may run a job, so this one waits for none in the queue.
    const bool booting = !std::exchange(conditions.booting, {}).empty();
    Lines alone;
    alone.offer(entry.uid, {0, job, false, job}, entry.demand);
    use_.advance(lives_.now.wall, shares_);
    const Situation now = situation(booting ? alone : queue_.lines(), conditions);
    // Whatever else is chosen is chosen again by the next pass.
    const Plan plan = closure(conditions).empty() ? schedule(now, plan_) : Plan();
    if (const auto own = std::ranges::find(plan.starts, job, &Plan::Start::job);
        own != plan.starts.end())
        return claim(job, own->running, std::move(request.papers));
    Reason reason{Wait::Node, closure(conditions)};
    if (reason.text.empty())
        reason.text = objection_to(entry.uid);
    if (reason.text.empty())
        reason = explain(now, plan, job);
    queue_.remove(job, nullptr);
    lives_.emit(Decline{std::move(request.papers), std::move(reason)});
}

void Dispatcher::pause(uid_t uid, std::string waits_for) {
    const Usec now = lives_.now.monotonic;
    if (now >= paused_until_) {
        const Usec length = std::min<Usec>(500ms * (1 << std::min(failures_++, 10)), longest_pause);
        paused_until_ = now + length;
        failed_user_until_ = now + 2 * length;
        failed_user_ = uid;
    }
    paused_for_ = std::move(waits_for);
    reconsider();
}

bool Dispatcher::must_run(const Entry& running) const {
    return running.run && running.run->time_limit && others_wait(plan_, running.uid);
}

void Dispatcher::resume_suspended() {
    for (const Id& job : plan_.reservation ? std::set(queue_.runs()) : std::set<Id>()) {
        const Entry& entry = *queue_.find(job);
        if (entry.run->phase != Phase::Suspended || entry.run->suspender != Suspender::Owner ||
            !must_run(entry))
            continue;
        queue_.annotate(job, [](Entry& changed) { changed.run->phase = Phase::Running; });
        News resumed = Lives::news(News::Kind::Controlled, entry);
        resumed.deed = "resumed, since other users' jobs wait,";
        lives_.emit(std::move(resumed));
        lives_.emit(Tell{message::Suspend{job, false}});
    }
}

std::optional<Id> Dispatcher::delayed_by(const Entry& running, std::optional<Usec> time_limit) {
    const Entry* reserved = plan_.reservation ? queue_.find(plan_.reservation->job) : nullptr;
    if (!reserved || reserved->uid == running.uid || !running.run || !running.run->grant)
        return std::nullopt;
    const Situation now = situation(queue_.lines(), node_.conditions());
    queue_.spend(std::ssize(now.running));
    return delays_reservation(now, plan_, *running.run->grant, end_of(*running.run, time_limit))
               ? std::optional(reserved->id)
               : std::nullopt;
}

Reason Dispatcher::reason_of(const Entry& entry, std::optional<int> index) {
    const life::Stage stage = entry.stage();
    if (stage == life::Stage::Claimed || stage == life::Stage::Admitting)
        return {Wait::Turn, "its start to be stored"};
    if (const auto obstacle = queue_.obstacle(entry, index)) {
        const auto& array = entry.array;
        const bool by_admin =
            entry.held_by_admin ||
            (array && (index ? array->held_by_admin.has(*index) : !array->held_by_admin.empty()));
        return {*obstacle, describe_obstacle(entry, *obstacle, by_admin)};
    }
    if (!seen().closure.empty())
        return {Wait::Node, seen().closure};
    if (std::string objection = objection_to(entry.uid); !objection.empty())
        return {Wait::Node, std::move(objection)};
    if (stage == life::Stage::Clearing)
        return {Wait::Turn, "its last run to be cleared away"};
    if (queue_.is_throttled(entry))
        return {Wait::ArrayLimit, format("its array's limit of {} at once",
                                         queue_.find(entry.origin())->array->most_at_once.value())};
    return explain(seen().situation, plan_, entry.id);
}

std::optional<Usec> Dispatcher::estimated_start(const Entry& entry) {
    if ((entry.stage() != life::Stage::Waiting && entry.stage() != life::Stage::Joined &&
         entry.stored()) ||
        !seen().closure.empty())
        return std::nullopt;
    if (const auto obstacle = queue_.obstacle(entry))
        return obstacle == Wait::BeginTime ? std::optional(queue_.not_before(entry)) : std::nullopt;
    auto& estimates = seen().estimates;
    if (!estimates) {
        seen().situation.now = lives_.now.wall;
        estimates = forecast(seen().situation, plan_);
    }
    const auto found = estimates->find(entry.id);
    return found == estimates->end() ? std::nullopt : std::optional(found->second);
}

std::optional<Usec> Dispatcher::would_start(Entry entry) {
    entry.demand = queue_.share(*entry.demand);
    const Id job = entry.id;
    const auto start = estimated_start(queue_.add(std::move(entry)));
    queue_.remove(job, nullptr);
    return start;
}

} // namespace corral::jobs
