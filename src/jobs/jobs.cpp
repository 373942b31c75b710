#include "jobs/jobs.h"

#include "jobs/endings.h"

namespace corral::jobs {
namespace {

/// Some tens of jobs, whose effects take longer than the core does.
constexpr int64_t effort_of_slice = 50 * Queue::effort_of_job;
/// Sooner than the history could forget the jobs that settled those terms.
constexpr Usec catch_up_delay = 10min;

bool is_loading(const Entry* entry) {
    return entry && entry->life.takes(life::Event::Loaded);
}

} // namespace

std::vector<Effect> Jobs::apply(Event event, Instant now) {
    set_time(now);
    std::visit([this](auto& each) { on(each); }, event);
    std::vector<Effect> effects = lives_.take_effects();
    if (queue().behind().empty())
        catch_up_at_.reset();
    else if (!catch_up_at_)
        catch_up_at_ = now.wall + catch_up_delay;
    return effects;
}

void Jobs::set_time(Instant now) {
    lives_.now = now;
    lives_.queue.set_time(now.wall);
}

Usec Jobs::next_work() const {
    if (commands_.has_work() || lives_.has_work())
        return 0us;
    return std::min(queue().next_time().value_or(Usec::max()), catch_up_at_.value_or(Usec::max()));
}

Reason Jobs::reason_of(const Entry& entry, std::optional<int> index, Instant now) {
    set_time(now);
    return dispatcher_.reason_of(entry, index);
}

std::optional<Usec> Jobs::estimated_start(const Entry& entry, Instant now) {
    set_time(now);
    return dispatcher_.estimated_start(entry);
}

std::optional<Usec> Jobs::would_start(Entry entry, Instant now) {
    set_time(now);
    return dispatcher_.would_start(std::move(entry));
}

std::vector<UserStanding> Jobs::standings(uid_t also, Instant now) {
    set_time(now);
    return dispatcher_.standings(also);
}

void Jobs::on(const Work& /*event*/) {
    if (catch_up_at_.value_or(Usec::max()) <= lives_.now.wall)
        lives_.queue.change(Id(*queue().behind().begin()), [](Entry&) {});
    for (const int64_t last = queue().effort() + effort_of_slice;
         queue().effort() < last && (commands_.has_work() || lives_.has_work());) {
        if (commands_.has_work())
            commands_.work();
        if (lives_.has_work())
            lives_.work();
    }
}

void Jobs::on(const Schedule& /*event*/) {
    if (next_pass() <= lives_.now.wall)
        dispatcher_.pass(commands_.busy_users());
}

/// Most commands are over within their first slice.
void Jobs::on(Control& event) {
    commands_.add(std::move(event));
    on(Work{});
}

void Jobs::on(const Saved& event) {
    lives_.on_saved(event);
    on(Work{});
}

void Jobs::on(Join& event) {
    const Entry* entry = queue().find(event.job);
    if (entry && entry->stage() == life::Stage::Waiting) {
        lives_.happen(event.job, life::Event::Join);
        lives_.queue.annotate(event.job,
                              [](Entry& changed) { changed.run = std::make_shared<Run>(); });
    }
    if (is_loading(entry))
        entry->run->joiners.push_back(std::move(event.answer));
    else
        lives_.emit(Reply{std::move(event.answer)});
}

void Jobs::on(Reserve& event) {
    try {
        *event.result = dispatcher_.reserve(event.options, event.by);
        lives_.reply_when_saved(std::move(event.answer));
    } catch (const Error& error) {
        lives_.emit(Reply{std::move(event.answer), error});
    }
}

void Jobs::on(Unreserve& event) {
    try {
        dispatcher_.unreserve(event.name, event.by);
        lives_.reply_when_saved(std::move(event.answer));
    } catch (const Error& error) {
        lives_.emit(Reply{std::move(event.answer), error});
    }
}

void Jobs::on(const ClientBack& event) {
    const Entry* entry = queue().find(event.job);
    if (!entry || !entry->client_away)
        return;
    lives_.queue.annotate(event.job, [](Entry& changed) { changed.client_away = false; });
    if (entry->stage() == life::Stage::Waiting)
        lives_.emit(Lives::news(News::Kind::Queued, *entry));
}

/// Once a keeper has the client's socket, that keeper sees to it.
void Jobs::on(const ClientLeft& event) {
    const Entry* entry = queue().find(event.job);
    if (entry && entry->kind == Entry::Kind::Attached && !may_have_keeper(entry->stage()))
        lives_.end(*entry, life::Event::Cancel, event.ending);
}

void Jobs::on(ClientDetached& event) {
    if (const Entry* entry = queue().find(event.job); entry && entry->stored())
        lives_.detach(event.job, std::move(event.answer));
}

void Jobs::on(const Kept& event) {
    const Status& status = event.status;
    const Id job = status.id();
    Queue& queue = lives_.queue;
    if (!queue.find(job)) {
        Demand demand{status.resources, status.record.time_limit};
        if (status.grant) {
            demand.partition = status.grant->partition;
            demand.reservation = status.grant->reservation;
        }
        queue.add(unstored_entry(status, queue.share(demand)));
        lives_.happen(job, life::Event::Found);
    }
    const Entry& entry = *queue.find(job);
    if (!may_have_keeper(entry.stage()))
        return;
    if (status.progress.start && (!entry.run || !entry.run->stopwatch.started) && entry.stored())
        dispatcher_.note_success();
    if (entry.stage() == life::Stage::Admitting)
        return;
    lives_.happen(job, status.grant ? life::Event::Found : life::Event::Ungranted);
    queue.annotate(job, [&](Entry& changed) {
        if (!changed.run)
            changed.run = std::make_shared<Run>();
        Run& run = *changed.run;
        if (!status.grant || !run.grant)
            run.grant = status.grant ? std::make_shared<Grant>(*status.grant) : nullptr;
        run.time_limit = status.record.time_limit;
        run.phase = status.progress.phase;
        run.stopwatch = status.progress.stopwatch;
        run.suspender = status.progress.suspender;
        if (const auto& yielding = status.progress.yielding;
            !yielding || !run.yielding || yielding->serial >= run.yielding->serial)
            run.yielding = yielding;
        changed.client_away = false;
        if (!status.grant || changed.started == 0us)
            changed.started = status.grant ? status.progress.start.value_or(lives_.now.wall) : 0us;
    });
}

/// A job without a row has a caller to hear of it, and no other job has been tried in vain.
void Jobs::on(const LaunchFailed& event) {
    if (const Entry* entry = queue().find(event.job); entry && entry->stored())
        dispatcher_.pause(entry->uid, format("the node, which could not start {}: {}",
                                             event.job.title(), event.message));
}

void Jobs::on(const MemoryUsed& event) {
    const Entry* entry = queue().find(event.job);
    if (entry && entry->run && entry->run->memory_in_use != event.amount)
        lives_.queue.annotate(event.job,
                              [&](Entry& changed) { changed.run->memory_in_use = event.amount; });
}

void Jobs::on(const GpusIdle& event) {
    const Entry* entry = queue().find(event.job);
    if (entry && entry->run && entry->run->idle_since.has_value() != event.since.has_value())
        lives_.queue.annotate(event.job,
                              [&](Entry& changed) { changed.run->idle_since = event.since; });
}

void Jobs::on(const SlotsUsed& event) {
    const Entry* entry = queue().find(event.job);
    if (!entry || !entry->run || !entry->run->grant || event.use == entry->run->slot_use ||
        event.use.serial < entry->run->slot_use.serial)
        return;
    lives_.queue.annotate(event.job, [&](Entry& changed) {
        Run& run = *changed.run;
        run.slot_use = event.use;
        if (!run.slots)
            run.slots = SlotGrants::divide(node_.hardware().topology, *run.grant, event.step);
    });
}

void Jobs::on(const Over& event) {
    const Entry* entry = queue().find(event.job);
    if (entry && !may_have_keeper(entry->stage()))
        return;
    lives_.happen(event.job, life::Event::KeeperGone);
    if (entry)
        lives_.queue.annotate(event.job, [](Entry& changed) { changed.run.reset(); });
    if ((entry && (entry->stored() || entry->mails)) || queue().has_dependents(event.job))
        lives_.emit(FindRecord{event.job});
    else
        lives_.happen(event.job, life::Event::Ended);
}

void Jobs::on(Loaded& event) {
    const Entry* entry = queue().find(event.job);
    if (!is_loading(entry))
        return;
    if (!entry->user || *entry->user == event.user)
        return lives_.happen(event.job, life::Event::Loaded, {{}, std::move(event.papers)});
    lives_.hold_back(*entry, "its uid belonged to another account when it was submitted", true);
    lives_.happen(event.job, life::Event::NotBegun);
}

void Jobs::on(const NotLoaded& event) {
    const Entry* entry = queue().find(event.job);
    if (!is_loading(entry))
        return;
    if (!event.hold_because.empty())
        lives_.hold_back(*entry, event.hold_because, false);
    lives_.happen(event.job, life::Event::NotBegun);
}

void Jobs::on(Recorded& event) {
    const Entry* entry = queue().find(event.job);
    if (entry && (!may_have_keeper(entry->stage()) || entry->run))
        return;
    const life::Event verdict = entry ? judge_run(*entry, event.last) : life::Event::Ended;
    const bool is_of_this_run = entry && event.last && event.last->restarts == entry->restarts;
    // A job without a record is as good as lost.
    const auto last = std::make_shared<Record>(std::move(event.last).value_or(Record()));
    last->id = event.job;
    if (!entry)
        return lives_.queue.learn(*last);
    if (is_of_this_run) {
        News ended = Lives::news(News::Kind::RunEnded, *entry);
        ended.record = last;
        lives_.emit(std::move(ended));
    }
    lives_.happen(event.job, verdict, {last, {}});
}

void Jobs::on(Filed& event) {
    const Entry* entry = queue().find(event.record.id);
    if (!entry || entry->stage() != life::Stage::Closing)
        return;
    News closed = Lives::news(News::Kind::Closed, *entry);
    const auto record = closed.record = std::make_shared<Record>(std::move(event.record));
    lives_.emit(std::move(closed));
    lives_.happen(entry->id, life::Event::Filed, {record, {}});
}

} // namespace corral::jobs
