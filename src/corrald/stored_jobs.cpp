#include "corrald/stored_jobs.h"

#include "job/events.h"
#include "job/signal_names.h"
#include "jobs/endings.h"

#include <algorithm>

namespace corral {

using life::Action;
using life::Event;
using life::Stage;

StoredJobs::StoredJobs(const JobServices& services, FaultLog& faults, Queue& queue, QueueDisk& disk,
                       RunningJobs& running, UserDirectory& users, UserSessions& sessions,
                       QueueObserver& observer)
    : services_(services), faults_(faults), queue_(queue), disk_(disk), running_(running),
      users_(users), sessions_(sessions), observer_(observer),
      clients_(services.loop, services.paths.waiting_clients(),
               {[this](const Id& job, std::optional<int> signal) { on_client_left(job, signal); },
                [this](const Id& job) { on_client_detached(job); }}) {}

void StoredJobs::recover() {
    clients_.keep_only([this](const Id& job) { return queue_.find(job) != nullptr; });
    std::vector<Id> jobs;
    for (const auto& [id, entry] : queue_.entries())
        jobs.push_back(id);
    for (const Id& job : jobs) {
        const bool waited = queue_.find(job)->stage == Stage::Waiting;
        happen(job, Event::Restarted, {});
        if (waited)
            begin_waiting(*queue_.find(job));
        else if (life::is_launched(queue_.find(job)->stage) && !running_.find_job(job))
            on_over(job);
    }
    for (const Id& target : queue_.absent_targets())
        look_up_fate(target);
    untold_.clear();
    clients_grace_ = services_.loop.after(5s, [this] {
        clients_grace_.reset();
        services_.reconsider();
    });
}

void StoredJobs::happen(const Id& job, Event event, const Detail& detail) {
    const Entry* entry = queue_.find(job);
    if (!entry || !entry->stored() || !react(entry->stage, event).differs_from(entry->stage))
        return;
    const auto reaction = react(entry->stage, event);
    const Stage next = reaction.stage;
    // An entry that goes keeps its stage to the last, so that its array counts it until then.
    if (next != entry->stage && next != Stage::Gone)
        queue_.change(
            job, [next](Entry& changed) { changed.stage = next; },
            std::ranges::count(reaction.actions, Action::Store) > 0);
    for (const Action action : reaction.actions)
        perform(*entry, action, detail);
    if (next != Stage::Claimed)
        claims_.erase(job);
    if (next == Stage::Waiting)
        begin_waiting(*entry);
    if (next != Stage::Claimed && next != Stage::Running)
        release_joiners(job);
    services_.reconsider();
}

void StoredJobs::perform(const Entry& entry, Action action, const Detail& detail) {
    switch (action) {
    case Action::Store:
        return disk_.report_on(entry.id);
    case Action::Acknowledge:
        log_submission(describe_waiting(entry, entry).record);
        [[fallthrough]];
    case Action::Refuse:
        return arriving_.extract(entry.id).mapped()(entry.id.step(0), detail.error);
    case Action::Load:
        return prepare_user(entry);
    case Action::Launch:
        return launch(entry, std::move(*detail.submission));
    case Action::EndRun:
        return end_run(entry);
    case Action::CountRun:
        return queue_.change(entry.id, count_run);
    case Action::Clear:
        return clear(entry.id);
    case Action::WriteRecord:
        return write_record(entry);
    case Action::Remove:
        return remove(entry, detail.record);
    }
}

void StoredJobs::arrive(Entry entry, QueueChanges::Arrival arrival, Fd client,
                        Acceptance accepted) {
    const Id job = entry.id;
    if (client)
        clients_.add(job, entry.uid, std::move(client));
    for (const Term& term : queue_.add(std::move(entry)).dependency.terms)
        if (term.job)
            look_up_fate(*term.job);
    arriving_[job] = std::move(accepted);
    disk_.add(job, std::move(arrival));
}

void StoredJobs::on_written(const Id& job, const Error* error) {
    happen(job, error ? Event::NotStored : Event::Stored, {.error = error});
}

void StoredJobs::begin_waiting(const Entry& entry) {
    observer_.queued(entry);
    if (entry.kind != Entry::Kind::Batch)
        untold_.emplace(entry.id, false);
    if (entry.kind != Entry::Kind::Attached || clients_.is_connected(entry.id))
        return;
    queue_.change(
        entry.id, [](Entry& changed) { changed.client_away = true; }, false);
    clients_.await(entry.id, entry.uid);
}

void StoredJobs::rejoin(const Id& job, Fd client) {
    clients_.add(job, queue_.find(job)->uid, std::move(client));
    queue_.change(
        job, [](Entry& entry) { entry.client_away = false; }, false);
    if (const Entry& entry = *queue_.find(job); entry.stage == Stage::Waiting)
        observer_.queued(entry);
    services_.reconsider();
}

void StoredJobs::on_client_left(const Id& job, std::optional<int> signal) {
    const Entry* entry = queue_.find(job);
    if (!entry || entry->kind != Entry::Kind::Attached || life::is_launched(entry->stage))
        return;
    if (signal)
        cancel(job, {{State::Cancelled, "its client got " + signal_name(*signal), {}, {{}, signal}},
                     entry->uid,
                     wall_now()});
    else
        cancel(job, {{State::Cancelled, "its client went away"}, {}, wall_now()});
}

void StoredJobs::on_client_detached(const Id& job) {
    queue_.change(job, [](Entry& entry) { entry.kind = Entry::Kind::Detached; });
    disk_.flush([this, job](const std::exception_ptr& failure) {
        if (failure)
            return cancel(job, {{State::Failed, "the queue could not be written"}, {}, wall_now()});
        untold_[job] = true;
        services_.reconsider();
    });
}

void StoredJobs::tell_clients(const std::function<Reason(const Entry&)>& reason_of) {
    for (const auto& [job, detached] : std::exchange(untold_, {})) {
        const Entry* entry = queue_.find(job);
        if (!entry || !entry->stored() || (entry->stage != Stage::Waiting && !detached))
            continue;
        const std::string reason = "waiting for " + reason_of(*entry).text;
        if (!detached) {
            const Record record = describe_waiting(*entry, *entry).record;
            event::about(record, event::pending, format("{} is {}", job.title(), reason)).send();
        }
        clients_.tell(job, Message::of(message::Waiting{reason, detached}));
    }
}

void StoredJobs::start(const Id& chosen, const Holding& share) {
    const Entry& entry = *queue_.find(chosen);
    const auto note_start = [](Entry& changed) { changed.started = wall_now(); };
    if (entry.array && entry.started == 0us)
        queue_.change(chosen, note_start);
    const Id job = entry.array
                       ? queue_.split_off(chosen, queue_.next_index(entry), running_.take_id()).id
                       : chosen;
    claims_.emplace(job, share);
    happen(job, Event::Chosen, {});
    queue_.change(job, [&](Entry& changed) {
        note_start(changed);
        changed.dependency = {};
    });
}

void StoredJobs::hand_to_keeper(const Id& job, EventLoop::Callback then) {
    joiners_.emplace(job, std::move(then));
    happen(job, Event::Chosen, {});
}

void StoredJobs::release_joiners(const Id& job) {
    while (const auto joiner = joiners_.extract(job))
        services_.loop.guard(joiner.mapped());
}

/// Its user may have gone since it was submitted: logged out, or for good.
void StoredJobs::prepare_user(const Entry& entry) {
    users_.check_account(entry.uid,
                         [this, job = entry.id, uid = entry.uid](const std::string& objection) {
                             if (objection.empty())
                                 sessions_.open(uid, [this, job] { load(job); });
                             else
                                 hold_back(job, objection);
                         });
}

bool StoredJobs::is_claimed(const Id& job) const {
    const Entry* entry = queue_.find(job);
    return entry && entry->stage == Stage::Claimed;
}

void StoredJobs::load(const Id& job) {
    if (!is_claimed(job))
        return;
    disk_.read_request(queue_.find(job)->origin(), [this, job](Submission submission,
                                                               const std::exception_ptr& failure) {
        try {
            if (failure)
                std::rethrow_exception(failure);
        } catch (const std::exception& error) {
            faults_.report("a stored request", format("{} is held: {}", job.title(), error.what()));
            return hold_back(job, "its request could not be read");
        }
        happen(job, Event::Loaded, {.submission = &submission});
    });
}

/// With its array, whose other elements would each meet the same.
void StoredJobs::hold_back(const Id& job, const std::string& cause) {
    if (!is_claimed(job))
        return;
    for (const Id& each : {queue_.find(job)->origin(), job})
        queue_.change(each, [&](Entry& changed) {
            changed.held = true;
            changed.held_because = cause;
        });
    happen(job, Event::NotBegun, {});
}

void StoredJobs::launch(const Entry& entry, Submission submission) {
    const Entry& origin = *queue_.find(entry.origin());
    Status job = describe_waiting(entry, origin);
    if (const auto claim = claims_.find(entry.id); claim != claims_.end())
        job.grant = *claim->second.grant;
    try {
        apply_entry(submission, entry, origin);
        running_.start_stored(job, std::move(submission), clients_.take(entry.id),
                              [this](const Id& step, const Error* error) {
                                  if (error)
                                      on_failed_launch(step.job(), *error);
                                  else
                                      faults_.clear("a launch");
                              });
    } catch (const Error& error) {
        on_failed_launch(entry.id, error);
        on_over(entry.id);
    }
}

/// Whatever stopped this job would stop the next too, and the whole queue would be tried in vain.
void StoredJobs::on_failed_launch(const Id& job, const Error& error) {
    faults_.report("a launch", error.what());
    pause_ = format("the node, which could not start {}: {}", job.title(), error.what());
    pause_timer_ = services_.loop.after(2s, [this] {
        pause_.clear();
        services_.reconsider();
    });
}

void StoredJobs::on_kept(const Status& job) {
    if (job.is_slurms())
        return;
    if (!queue_.find(job.id()))
        queue_.add(entry_of_kept(job, queue_.share({job.resources, job.record.time_limit})));
    else if (!job.grant && queue_.find(job.id())->stored())
        queue_.change(job.id(), [](Entry& entry) {
            entry.kind = Entry::Kind::Unstored;
            entry.stage = Stage::Waiting;
            entry.client_away = false;
        });
    release_joiners(job.id());
    services_.reconsider();
}

void StoredJobs::cancel(const Id& job, const Ending& ending) {
    const Entry* entry = queue_.find(job);
    if (entry && entry->array) {
        queue_.drop_waiting(job, ending);
        for (const auto& [index, element] : std::map(entry->array->elements))
            cancel(element, ending);
        services_.reconsider();
    } else if (entry) {
        end_for(*entry, Event::Cancel, ending);
    }
}

void StoredJobs::requeue(const Id& job, const Ending& ending) {
    end_for(*queue_.find(job), Event::Requeue, ending);
}

void StoredJobs::end_for(const Entry& entry, Event event, const Ending& ending) {
    if (!react(entry.stage, event).differs_from(entry.stage))
        return;
    queue_.change(entry.id,
                  [&](Entry& changed) { changed.ending = std::make_shared<Ending>(ending); });
    happen(entry.id, event, {});
}

void StoredJobs::close_finished() {
    for (const Id& job : queue_.take_finished()) {
        const Entry* entry = queue_.find(job);
        if (!entry || entry->stage != Stage::Waiting)
            continue;
        const auto obstacle =
            entry->kill_on_invalid_dependency ? queue_.obstacle(*entry) : std::nullopt;
        const bool doomed = obstacle && obstacle->kind == Wait::DependencyFailed;
        const Ending ending{{State::Cancelled, "its dependency can never be met"}, {}, wall_now()};
        if (doomed && entry->array)
            queue_.drop_waiting(job, ending);
        else if (doomed)
            cancel(job, ending);
        if (entry->array && entry->array->waiting.empty() && entry->array->elements.empty())
            happen(job, Event::Cancel, {});
    }
}

void StoredJobs::end_run(const Entry& entry) {
    Job* job = running_.find_job(entry.id);
    if (!job)
        return;
    if (const auto by = entry.ending->by; by && entry.stage == Stage::Cancelled)
        job->tell(message::Cancel{entry.id, *by});
    else
        job->tell(message::End{entry.id, entry.ending->cause});
}

void StoredJobs::on_over(const Id& job) {
    const Entry* entry = queue_.find(job);
    if ((!entry || (!entry->stored() && !entry->mails)) && !queue_.has_dependents(job))
        return entry ? remove(*entry, nullptr) : void();
    services_.history.find(
        job, [this, job](const std::optional<Record>& last, const std::exception_ptr& failure) {
            if (failure)
                retry([this, job] { on_over(job); });
            else
                conclude(job, last);
        });
}

void StoredJobs::look_up_fate(const Id& job) {
    if (!queue_.find(job) && !running_.find_job(job))
        on_over(job);
}

void StoredJobs::conclude(const Id& job, const std::optional<Record>& last) {
    const Entry* entry = queue_.find(job);
    if (entry && entry->stored()) {
        if (!life::is_launched(entry->stage) || running_.find_job(job))
            return;
        if (last && last->restarts == entry->restarts)
            services_.concluded(*last);
        return happen(job, judge_run(*entry, last), {.record = last ? &*last : nullptr});
    }
    if (entry && last)
        services_.concluded(*last);
    Record unknown; // As good as lost.
    unknown.id = job;
    if (entry)
        remove(*entry, nullptr);
    queue_.learn(last ? *last : unknown);
    services_.reconsider();
}

void StoredJobs::clear(const Id& job) {
    // The next run's units and files have the same names.
    services_.systemd.stop(job.unit(), [this, job](const Error*) {
        services_.history.is_filed(job, [this, job](bool filed, const std::exception_ptr&) {
            const Entry* entry = queue_.find(job);
            if (filed && !running_.find_job(job))
                happen(job, Event::Cleared, {});
            else if (entry && entry->stage == Stage::Clearing)
                retry([this, job] {
                    if (const Entry* still = queue_.find(job);
                        still && still->stage == Stage::Clearing)
                        clear(job);
                });
        });
    });
}

void StoredJobs::write_record(const Entry& entry) {
    const Record described = describe_waiting(entry, *queue_.find(entry.origin())).record;
    const Entry copy = entry;
    users_.with_name(entry.uid, [=, this](const std::string& user) {
        const auto finish = [=, this](std::optional<std::string> by) {
            file(closing_record(copy, described, user, by, wall_now()), !copy.array);
        };
        if (copy.ending && copy.ending->by)
            users_.with_name(*copy.ending->by, finish);
        else
            finish(std::nullopt);
    });
}

/// Records that come together share a transaction.
void StoredJobs::file(const Record& record, bool with_step) {
    if (with_step)
        unfiled_.emplace_back(record).id = record.id.step(0);
    unfiled_.push_back(record);
    if (filing_)
        return;
    filing_ = services_.loop.soon([this] { post_records(); });
}

void StoredJobs::post_records() {
    filing_.reset();
    const auto records = std::make_shared<std::vector<Record>>(std::exchange(unfiled_, {}));
    services_.history.add(*records, [this, records](bool, const std::exception_ptr& failure) {
        for (const Record& record : *records) {
            if (record.id.is_step())
                continue;
            // The client need not wait for the disk to be mended.
            Record step = record;
            step.id = record.id.step(0);
            clients_.tell(record.id, Message::of(message::Ended{step, true, true}));
            clients_.take(record.id);
            if (failure)
                retry([this, record] { file(record, !record.array); });
            else
                happen(record.id, Event::Filed, {.record = &record});
        }
    });
}

void StoredJobs::remove(const Entry& entry, const Record* last) {
    const Entry gone = entry;
    const bool closed = gone.stage == Stage::Closing;
    if (closed) {
        event::log_end(*last);
        services_.concluded(*last);
    }
    queue_.remove(gone.id, last);
    if (!gone.description.empty() && gone.kind != Entry::Kind::Batch)
        clients_.forget(gone.id);
    if (gone.stored() && gone.stage != Stage::Arriving)
        observer_.left_queue(gone, closed ? last : nullptr);
    services_.reconsider();
}

void StoredJobs::retry(EventLoop::Callback work) {
    if (retries_.empty())
        retry_timer_ = services_.loop.after(2s, [this] {
            for (const EventLoop::Callback& again : std::exchange(retries_, {}))
                services_.loop.guard(again);
        });
    retries_.push_back(std::move(work));
}

} // namespace corral
