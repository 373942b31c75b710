#include "jobs/dispatcher.h"

#include <algorithm>

namespace corral::jobs {
namespace {

/// How much of users' recent use a crash may forget.
constexpr Usec use_interval = 5min;
/// While jobs run, a pass comes at least this often.
constexpr Usec pass_interval = 1min;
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

void Dispatcher::resume(Resume stored) {
    use_ = std::move(stored.use);
    reservations_.resume(std::move(stored.reservations));
    queue_.set_tiers(node_.config(), reservations_.all());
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
    now.is_closed = !closure(conditions).empty();
    now.title_of = [this](const Id& job) {
        const Entry* entry = queue_.find(job);
        return entry && entry->is_element() ? format("job {}_{}", entry->origin(), entry->index())
                                            : job.title();
    };
    now.reservations = reservations_.all();
    if (conditions.drains_at)
        now.reservations.push_back(
            {.name = {},
             .start = *conditions.drains_at - node_.config().policy.kill_wait,
             .end = Usec::max(),
             .whole_node = true});
    now.running.reserve(queue_.runs().size());
    for (const Id& job : queue_.runs())
        if (const Entry& entry = *queue_.find(job); entry.run->grant)
            add_holdings(entry, now);
    return now;
}

void Dispatcher::add_holdings(const Entry& entry, Situation& situation) const {
    const Run& run = *entry.run;
    Holding whole{.uid = entry.uid,
                  .grant = run.grant,
                  .end = end_of(run, run.time_limit),
                  .memory_in_use = run.memory_in_use,
                  .job = entry.id,
                  .yielding = run.yielding,
                  .can_requeue = entry.can_requeue(),
                  .is_ending = run.phase == Phase::Completing ||
                               entry.stage() == life::Stage::Recalled ||
                               entry.stage() == life::Stage::Cancelled,
                  .elapsed = run.stopwatch.elapsed(lives_.now.monotonic)};
    if (run.idle_since && !whole.is_ending)
        whole.idle = lives_.now.wall - *run.idle_since;
    if (!run.slots)
        return situation.running.push_back(std::move(whole));
    RunningSweep sweep(whole, *run.slots, run.slot_use);
    situation.running.push_back(sweep.rest);
    situation.running.insert(situation.running.end(), sweep.open.begin(), sweep.open.end());
    if (run.phase == Phase::Running && !whole.is_ending && !whole.is_frozen())
        situation.sweeps.push_back(std::move(sweep));
}

Reservation Dispatcher::reserve(const ReserveOptions& asked, uid_t by) {
    Situation now = situation(queue_.lines(), node_.conditions());
    for (const Plan::Newcomer& each : plan_.newcomers)
        now.running.push_back(each.running);
    Reservation booked = reservations_.book(asked, by, now);
    queue_.set_tiers(node_.config(), reservations_.all());
    reconsider();
    return booked;
}

void Dispatcher::unreserve(const std::string& name, uid_t by) {
    reservations_.remove(name, by);
    reconsider();
}

std::vector<UserStanding> Dispatcher::standings(uid_t also) {
    use_.advance(lives_.now.wall, shares_);
    Situation now{node_.hardware(), node_.config(),
                  [this](uid_t uid) { return node_.limits_of(uid); }, queue_.lines()};
    now.use = use_;
    std::map<uid_t, double> held = shares_;
    held.emplace(also, 0);
    for (const auto& [uid, used] : use_.node_seconds)
        held.emplace(uid, 0);
    for (const auto& [uid, lines] : queue_.lines().users())
        held.emplace(uid, 0);
    for (const Id& job : queue_.runs())
        held.emplace(queue_.find(job)->uid, 0);
    std::multimap<double, uid_t> in_turn;
    for (const auto& [uid, share] : held)
        in_turn.emplace(burden_of(now, uid, share), uid);
    std::vector<UserStanding> all;
    for (double last = -1; const auto& [burden, uid] : in_turn) {
        const UserLimits* limits = node_.limits_of(uid);
        all.push_back({uid, (limits ? *limits : node_.config().limits).weight.value_or(1),
                       Usec(static_cast<int64_t>(use_.of(uid) * 1e6)),
                       std::exchange(last, burden) == burden ? all.back().turn
                                                             : static_cast<int>(all.size()) + 1});
    }
    return all;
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
    const Usec next_reservation = reservations_.drop_expired();
    queue_.set_tiers(node_.config(), reservations_.all());
    Situation seen = situation(queue_.lines(), conditions);
    seen.unchanged = planned_at_ == queue_.effort() && !plan_.searches.empty();
    plan_ = schedule(seen, plan_);
    const std::vector<Plan::Start> starts = std::exchange(plan_.starts, {});
    planned_at_ = queue_.effort();
    give_orders(left_alone);
    const int64_t effort = queue_.effort();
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
                  shares_.empty() ? Usec::max() : now.wall + pass_interval, next_reservation});
    for (const Usec until : {paused_until_, failed_user_until_})
        if (until > now.monotonic)
            next_pass_ = std::min(next_pass_, now.wall + until - now.monotonic);
    lives_.emit(Planned{});
}

void Dispatcher::start(const Plan::Start& chosen) {
    const Entry& entry = *queue_.find(chosen.job);
    // The lines can be behind, for a moment after an array's limit has been lowered.
    if (const auto& array = queue_.origin_of(entry).array; array && array->room() == 0)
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
        // The scheduler's end is earlier than its limit's if its reservation ends before that.
        const Usec until = std::min(entry.deadline > 0us ? entry.deadline : Usec::max(),
                                    share.end.value_or(Usec::max()));
        if (const Usec left = std::max<Usec>(until - entry.started, 1s);
            until < Usec::max() && left < entry.demand->time_limit.value_or(Usec::max())) {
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
    alone.offer(entry.uid, queue_.turn_of(entry), entry.demand);
    use_.advance(lives_.now.wall, shares_);
    const Situation now = situation(booting ? alone : queue_.lines(), conditions);
    // Whatever else is chosen is chosen again by the next pass.
    const Plan plan = now.is_closed ? Plan() : schedule(now, plan_);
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

bool Dispatcher::must_run(const Entry& running) {
    const Run* run = running.run.get();
    if (!run || !run->time_limit || (run->grant && run->grant->precedence == Precedence::Scavenger))
        return false;
    return others_wait(plan_, running.uid) ||
           (!reservations_.all().empty() &&
            cuts_into(seen().situation, running.id,
                      end_of(*run, *run->time_limit + 2 * pass_interval)));
}

void Dispatcher::resume_suspended() {
    if (!plan_.promise && reservations_.all().empty())
        return;
    std::vector<Id> due;
    for (const Id& job : queue_.runs())
        if (const Entry& entry = *queue_.find(job); entry.run->phase == Phase::Suspended &&
                                                    entry.run->suspender == Suspender::Owner &&
                                                    must_run(entry))
            due.push_back(job);
    for (const Id& job : due) {
        queue_.annotate(job, [](Entry& changed) { changed.run->phase = Phase::Running; });
        lives_.note(*queue_.find(job), "resumed, since other users' jobs wait,");
        lives_.emit(Tell{message::Suspend{job, false}});
    }
}

std::string Dispatcher::delayed_by(const Entry& running, std::optional<Usec> time_limit) {
    const Entry* promised = plan_.promise ? queue_.find(plan_.promise->job) : nullptr;
    const bool is_anothers = promised && promised->uid != running.uid;
    if ((!is_anothers && reservations_.all().empty()) || !running.run || !running.run->grant)
        return {};
    const Situation now = situation(queue_.lines(), node_.conditions());
    queue_.spend(std::ssize(now.running));
    const std::optional<Usec> end = end_of(*running.run, time_limit);
    if (const Reservation* reservation = cuts_into(now, running.id, end))
        return "the reservation " + reservation->name;
    return is_anothers && delays_promise(now, plan_, running.id, end)
               ? now.title_of(promised->id) + ", which is next"
               : "";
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
                                         queue_.origin_of(entry).array->most_at_once.value())};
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
