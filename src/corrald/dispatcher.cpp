#include "corrald/dispatcher.h"

#include <algorithm>

namespace corral {
namespace {

/// How much of users' recent use a crash may forget.
constexpr Usec use_interval = 5min;

std::optional<Usec> expected_end(const Status& job, Usec now) {
    const auto limit = job.record.time_limit;
    if (job.progress.phase == Phase::Completing)
        return now;
    if (!limit || job.progress.phase == Phase::Suspended)
        return std::nullopt;
    return now + *limit - job.progress.stopwatch.elapsed(monotonic_now());
}

} // namespace

Dispatcher::Dispatcher(const Parts& parts, EventLoop::Callback passed)
    : parts_(parts), passed_(std::move(passed)), use_(parts.disk.stored_use()),
      use_stored_(monotonic_now()) {}

void Dispatcher::reconsider() {
    seen_.reset();
    estimates_.reset();
    if (!next_pass_)
        next_pass_ = parts_.loop.soon([this] { pass(); });
}

Situation Dispatcher::situation() {
    Situation now{parts_.machine.hardware(), parts_.config,
                  [this](uid_t uid) { return parts_.users.limits_of(uid); }, parts_.queue.lines()};
    now.now = wall_now();
    now.use = use_;
    if (const auto& planned = parts_.drain.planned())
        now.closes_at = planned->since - parts_.config.policy.kill_wait;
    if (parts_.stored.awaits_clients())
        now.blocked_by = "waiting clients to find the new daemon";
    for (const auto& [id, job] : parts_.running.all()) {
        const Status& status = job->status();
        if (!job->known())
            now.blocked_by = format("news of {}, which may hold resources", id.title());
        else if (status.grant && !status.is_slurms())
            now.running.push_back({status.record.uid, std::make_shared<Grant>(*status.grant),
                                   expected_end(status, now.now)});
    }
    for (const auto& [id, claim] : parts_.stored.claims())
        now.running.push_back(claim);
    return now;
}

/// Why nothing at all is started; empty if there is no such reason.
std::string Dispatcher::closure() const {
    if (const auto& drain = parts_.drain.state())
        return "the node, which is drained: " + drain->reason;
    if (!parts_.config_error.empty())
        return "the node's configuration to be mended";
    return parts_.stored.pause();
}

void Dispatcher::plan() {
    parts_.drain.refresh(parts_.config);
    parts_.queue.set_time(wall_now());
    use_.advance(wall_now(), shares_);
    Situation now = situation();
    plan_ = closure().empty() ? schedule(now, plan_) : Plan();
    for (const Plan::Start& start : plan_.starts)
        now.running.push_back(start.running);
    shares_ = shares_held(now);
    seen_.reset();
    estimates_.reset();
}

void Dispatcher::start_chosen() {
    for (const auto& [job, share] : std::exchange(plan_.starts, {})) {
        if (parts_.queue.find(job)->stored()) {
            parts_.stored.start(job, share);
            continue;
        }
        parts_.queue.change(job, [](Entry& entry) {
            entry.stage = life::Stage::Running;
            entry.started = wall_now();
        });
        if (Job* kept = parts_.running.find_job(job))
            kept->admit(*share.grant);
        reconsider();
    }
}

void Dispatcher::pass() {
    next_pass_.reset();
    // Should this pass fail, as on a full disk, nothing else might ever cause another.
    alarm_ = parts_.loop.after(2s, [this] { reconsider(); });
    parts_.stored.close_finished();
    plan();
    start_chosen();
    parts_.stored.tell_clients([this](const Entry& entry) { return reason_of(entry); });
    const bool use_is_due =
        monotonic_now() - use_stored_ > use_interval && !use_.node_seconds.empty();
    if (use_is_due)
        use_stored_ = monotonic_now();
    parts_.disk.note_use(use_, use_is_due);
    parts_.disk.flush();
    wake_in_time();
    passed_();
}

void Dispatcher::wake_in_time() {
    Usec time = parts_.queue.next_time().value_or(Usec::max());
    if (const auto& planned = parts_.drain.planned())
        time = std::min(time, planned->since);
    alarm_.reset();
    // The timer does not follow the wall clock when that is set, so it never runs for long.
    if (time != Usec::max() || !shares_.empty())
        alarm_ =
            parts_.loop.after(std::min<Usec>(time - wall_now(), 1min), [this] { reconsider(); });
}

Verdict Dispatcher::try_at_once(Entry entry) {
    const Id job = entry.id;
    entry.stage = life::Stage::Waiting;
    parts_.queue.add(std::move(entry));
    plan();
    Verdict verdict;
    if (const auto own = std::ranges::find(plan_.starts, job, &Plan::Start::job);
        own != plan_.starts.end())
        verdict.grant = *own->running.grant;
    else
        verdict.waits_for = reason_of(*parts_.queue.find(job)).text;
    // Whatever else was chosen is chosen again by the next pass.
    plan_.starts.clear();
    parts_.queue.remove(job, nullptr);
    reconsider();
    return verdict;
}

std::optional<Usec> Dispatcher::would_start(Entry entry) {
    const Id job = entry.id;
    parts_.queue.add(std::move(entry));
    reconsider();
    const auto start = estimated_start(*parts_.queue.find(job));
    parts_.queue.remove(job, nullptr);
    reconsider();
    return start;
}

Reason Dispatcher::reason_of(const Entry& entry) {
    if (entry.stage == life::Stage::Claimed)
        return {Wait::Turn, "its start to be stored"};
    if (entry.stage == life::Stage::Clearing)
        return {Wait::Turn, "its last run to be cleared away"};
    if (auto obstacle = parts_.queue.obstacle(entry))
        return *obstacle;
    if (const Entry& origin = *parts_.queue.find(entry.origin());
        origin.array && origin.array->most_at_once && !parts_.queue.lines().find(entry.id))
        return {Wait::ArrayLimit,
                format("its array's limit of {} at once", *origin.array->most_at_once)};
    if (std::string closed = closure(); !closed.empty())
        return {Wait::Node, std::move(closed)};
    if (!seen_)
        seen_.emplace(situation());
    return explain(*seen_, plan_, entry.id);
}

std::optional<Usec> Dispatcher::estimated_start(const Entry& entry) {
    if (entry.stage != life::Stage::Waiting || !closure().empty())
        return std::nullopt;
    if (const auto obstacle = parts_.queue.obstacle(entry))
        return obstacle->kind == Wait::BeginTime ? std::optional(parts_.queue.not_before(entry))
                                                 : std::nullopt;
    if (!estimates_)
        estimates_ = forecast(situation(), plan_);
    const auto found = estimates_->find(entry.id);
    return found == estimates_->end() ? std::nullopt : std::optional(found->second);
}

} // namespace corral
