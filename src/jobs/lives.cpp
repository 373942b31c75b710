#include "jobs/lives.h"

#include "job/stopping.h"
#include "jobs/endings.h"

namespace corral::jobs {

using life::Action;
using life::Stage;

News Lives::news(News::Kind kind, const Entry& entry) {
    return {kind, entry.id, entry.uid, entry.element_of};
}

void Lives::note(const Entry& entry, const char* deed, uid_t by) {
    News controlled = news(News::Kind::Controlled, entry);
    controlled.deed = deed;
    controlled.by = by;
    emit(std::move(controlled));
}

void Lives::happen(Id job, life::Event event, Detail detail) {
    const Entry* entry = queue.find(job);
    if (!entry || !entry->life.takes(event))
        return;
    std::span<const Action> actions;
    std::vector<Answer> joiners;
    queue.annotate(job, [&](Entry& changed) {
        actions = changed.life.advance(event);
        if (changed.stage() == Stage::Claimed || changed.stage() == Stage::Joining || !changed.run)
            return;
        joiners = std::exchange(changed.run->joiners, {});
        if (!may_have_keeper(changed.stage()))
            changed.run.reset();
    });
    const Stage stage = entry->stage();
    for (const Action action : actions)
        perform(*entry, action, detail);
    if (stage == Stage::Waiting)
        emit(news(News::Kind::Queued, *entry));
    for (Answer& joiner : joiners)
        emit(Reply{std::move(joiner)});
}

void Lives::perform(const Entry& entry, Action action, Detail& detail) {
    switch (action) {
    case Action::Store:
        queue.change(entry.id, [](Entry&) {});
        if (entry.stored())
            awaited_.push_back({next_.serial, entry.id, entry.stage(), {}});
        else
            awaited_.push_front({0, entry.id, entry.stage(), {}});
        return;
    case Action::Announce:
        return emit(news(News::Kind::Submitted, entry));
    case Action::AwaitClient:
        if (entry.kind != Entry::Kind::Attached)
            return;
        queue.annotate(entry.id, [](Entry& changed) { changed.client_away = true; });
        return emit(AwaitClient{entry.id, entry.uid});
    case Action::Load:
        return emit(Load{entry.id});
    case Action::Launch:
        return emit(Launch{entry.id, entry.run->grant, std::move(detail.papers)});
    case Action::Admit:
        return emit(Admit{entry.id, entry.run->grant});
    case Action::Inquire:
        return emit(Inquire{entry.id});
    case Action::EndRun:
        if (const auto by = entry.ending->by; by && entry.stage() == Stage::Cancelled)
            return emit(Tell{message::Cancel{entry.id, *by}});
        return emit(Tell{message::End{entry.id, entry.ending->cause}});
    case Action::CountRun:
        return queue.change(entry.id, count_run);
    case Action::Clear:
        return emit(Clear{entry.id});
    case Action::WriteRecord:
        return emit(WriteRecord{entry.id, entry.uid});
    case Action::Remove:
        return remove(entry, detail.record);
    }
}

void Lives::remove(const Entry& entry, const std::shared_ptr<const Record>& last) {
    emit(news(News::Kind::Left, entry));
    if (last && entry.kind == Entry::Kind::Batch && !entry.is_element())
        next_.ended.push_back(entry.snapshot());
    queue.remove(Id(entry.id), last.get());
}

void Lives::end(const Entry& entry, life::Event event, const Ending& ending) {
    if (!entry.life.takes(event))
        return;
    queue.change(entry.id,
                 [&](Entry& changed) { changed.ending = std::make_shared<Ending>(ending); });
    happen(entry.id, event);
}

void Lives::hold_back(const Entry& entry, const std::string& because, bool by_admin) {
    for (const Id& job : {entry.origin(), entry.id})
        queue.change(job, [&](Entry& changed) {
            changed.held = true;
            changed.held_by_admin = changed.held_by_admin || by_admin;
            changed.held_because = std::make_shared<std::string>(because);
        });
}

void Lives::arrive(Arrive arrival) {
    arrival.entry.demand = queue.share(*arrival.entry.demand);
    const Id job = queue.add(std::move(arrival.entry)).id;
    next_.arrivals.emplace_back(job, std::move(arrival.papers));
    awaited_.push_back({next_.serial, job, Stage::Arriving, std::move(arrival.answer)});
}

void Lives::reply_when_saved(Answer answer) {
    must_save_ = true;
    awaited_.push_back({next_.serial, {}, {}, std::move(answer)});
}

void Lives::detach(const Id& job, Answer answer) {
    queue.change(job, [](Entry& entry) { entry.kind = Entry::Kind::Detached; });
    awaited_.push_back({next_.serial, job, Stage::Waiting, std::move(answer)});
}

/// After a failure, a job goes on waiting for its row. Only a caller does not.
void Lives::on_saved(const Saved& saved) {
    if (!saved.error) {
        saved_ = saved.serial;
        return;
    }
    std::vector<Awaited> failed;
    for (Awaited& each : awaited_)
        if (each.answer && each.serial > saved_ && each.serial <= saved.serial)
            failed.push_back(std::exchange(each, {each.serial, {}, {}, {}}));
    std::erase_if(awaited_, [](const Awaited& each) { return !each.job && !each.answer; });
    for (Awaited& each : failed) {
        const Entry* entry = each.job ? queue.find(*each.job) : nullptr;
        if (entry && each.stage == Stage::Arriving)
            happen(entry->id, life::Event::NotStored);
        else if (entry) // Its client wanted to leave it behind.
            end(*entry, life::Event::Cancel,
                {{State::Failed, "the queue could not be written"}, {}, now.wall});
        emit(Reply{std::move(each.answer), saved.error});
    }
}

void Lives::save_use(const RecentUse& use, bool at_once) {
    next_.use = use;
    must_save_ = must_save_ || at_once;
}

void Lives::save_reservations(std::vector<Reservation> all) {
    next_.reservations = std::move(all);
    must_save_ = true;
}

bool Lives::has_work() const {
    return queue.has_work() || queue.has_stuck() ||
           (!awaited_.empty() && awaited_.front().serial <= saved_);
}

void Lives::work() {
    queue.work();
    if (const auto job = queue.take_stuck())
        close_stuck(*job);
    if (awaited_.empty() || awaited_.front().serial > saved_)
        return;
    Awaited done = std::move(awaited_.front());
    awaited_.pop_front();
    // The caller first, who need not wait for the news to be spread.
    if (done.answer)
        emit(Reply{std::move(done.answer)});
    if (const Entry* entry = done.job ? queue.find(*done.job) : nullptr;
        entry && entry->stage() == done.stage)
        happen(entry->id, life::Event::Stored);
}

void Lives::close_stuck(const Id& job) {
    const Entry* entry = queue.find(job);
    if (!entry || !waits(entry->stage()))
        return;
    const bool doomed = entry->weight > 0 && queue.obstacle(*entry) == Wait::DependencyFailed;
    if (doomed && !entry->knows_its_doom) {
        queue.annotate(job, [](Entry& changed) { changed.knows_its_doom = true; });
        emit(news(News::Kind::Doomed, *entry));
    }
    const bool late = entry->weight > 0 && entry->latest_start() < now.wall;
    const bool gives_up = late || (doomed && entry->kill_on_invalid_dependency);
    const Ending ending{
        {State::Cancelled, late ? missed_deadline : "its dependency can never be met"},
        {},
        now.wall};
    if (gives_up && entry->array) {
        queue.drop(job, IndexSet(entry->array->waiting), ending);
        emit(news(News::Kind::Dropped, *entry));
    } else if (gives_up) {
        end(*entry, life::Event::Cancel, ending);
    } else if (entry->array && entry->array->waiting.empty() && entry->array->elements.empty()) {
        happen(job, life::Event::Cancel);
    }
}

std::vector<Effect> Lives::take_effects() {
    for (const Id& job : queue.take_absent())
        emit(FindRecord{job});
    for (const Id& job : queue.take_changed()) {
        if (const Entry* entry = queue.find(job))
            next_.rows.push_back(entry->snapshot());
        else
            next_.removed.push_back(job);
    }
    if (std::exchange(must_save_, false) || !next_.rows.empty() || !next_.removed.empty())
        emit(std::exchange(next_, {.serial = next_.serial + 1}));
    return std::exchange(effects_, {});
}

} // namespace corral::jobs
