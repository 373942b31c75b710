#include "corrald/store/records.h"

#include "jobs/endings.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t jobs_a_batch = 200;
constexpr Usec retry_delay = 2s;
constexpr Usec longest_wait = 1s;

} // namespace

void Records::report_runs() {
    HistoryWriter& history = services_.history;
    const Queue& queue = core_.queue();
    for (const Id& id : history.spooled())
        if (const auto run = id.is_step() ? std::nullopt : history.in_spool(id))
            core_.raise(jobs::Ran{id, run->restarts, run->element()});
    history.look_into([&](History& past) {
        const int64_t highest = past.highest_job();
        for (const auto& [job, entry] : queue.entries()) {
            if (job.job_number() > highest)
                break;
            for (const auto& [index, element] :
                 entry.array ? past.elements_among(job, entry.array->waiting) : std::map<int, Id>())
                core_.raise(jobs::Ran{element, 0, job.step(0).command(index)});
            // The loop comes to those elements later, since their ids are higher.
            if (const auto restarts = past.restarts_of(job); restarts >= entry.restarts)
                core_.raise(jobs::Ran{job,
                                      *restarts,
                                      {},
                                      entry.array ? std::make_shared<Record>(past.find(job).value())
                                                  : nullptr});
        }
    });
}

void Records::find(const Id& job) {
    (core_.queue().find(job) ? urgent_ : sought_).insert(job);
    if (!std::exchange(finding_, true))
        find_some();
}

void Records::find_some() {
    std::vector<Id> jobs;
    for (std::set<Id>* wanted : {&urgent_, &sought_})
        while (!wanted->empty() && jobs.size() < jobs_a_batch)
            if (const Id job = wanted->extract(wanted->begin()).value(); !running_.find_job(job))
                jobs.push_back(job);
    finding_ = !jobs.empty();
    if (!finding_)
        return;
    services_.history.find_all(
        jobs, [this, jobs](const HistoryWriter::Found& found, const std::exception_ptr& failure) {
            if (failure) {
                sought_.insert(jobs.begin(), jobs.end());
                find_timer_ = services_.loop.after(retry_delay, [this] { find_some(); });
                return;
            }
            std::vector<jobs::Event> events;
            events.reserve(jobs.size());
            for (const Id& job : jobs)
                events.emplace_back(jobs::Recorded{
                    job, found.contains(job) ? std::optional(found.at(job)) : std::nullopt});
            core_.raise_in_slices(std::move(events), [this] { find_some(); });
        });
}

void Records::write(const jobs::WriteRecord& order) {
    unwritten_[order.uid].push_back(order.job);
    // Records that come together share a transaction.
    if (!std::exchange(writing_, true))
        write_timer_ = services_.loop.soon([this] { write_some(); });
}

void Records::when_written(std::set<uid_t> users, EventLoop::Callback then) {
    if (!has_unwritten(users))
        return then();
    const auto waiter = waiters_.insert(waiters_.end(), {std::move(users), std::move(then), {}});
    waiter->deadline = services_.loop.after(longest_wait, [this, waiter] { release(waiter); });
}

bool Records::has_unwritten(const std::set<uid_t>& users) const {
    return std::ranges::any_of(users, [this](uid_t user) { return unwritten_.contains(user); });
}

void Records::release(std::list<Waiter>::iterator waiter) {
    const EventLoop::Callback then = std::move(waiter->then);
    waiters_.erase(waiter);
    then();
}

void Records::write_some() {
    if (unwritten_[served_last_].empty())
        unwritten_.erase(served_last_);
    for (auto next = waiters_.begin(); next != waiters_.end();)
        if (const auto waiter = next++; !has_unwritten(waiter->users))
            release(waiter);
    writing_ = !unwritten_.empty();
    if (!writing_)
        return;
    auto user = unwritten_.upper_bound(served_last_);
    user = user == unwritten_.end() ? unwritten_.begin() : user;
    std::set<uid_t> named{served_last_ = user->first};
    std::vector<Id> jobs;
    for (auto& line = user->second; !line.empty() && jobs.size() < jobs_a_batch; line.pop_front()) {
        const Entry& entry = *core_.queue().find(jobs.emplace_back(line.front()));
        if (entry.ending && entry.ending->by)
            named.insert(*entry.ending->by);
    }
    users_.with_names(named, [this, jobs] { file(jobs); });
}

void Records::file(const std::vector<Id>& jobs) {
    const Queue& queue = core_.queue();
    const auto records = std::make_shared<std::vector<Record>>();
    records->reserve(2 * jobs.size());
    for (const Id& job : jobs) {
        const Entry& entry = *queue.find(job);
        Record record = closing_record(
            entry, describe_waiting(entry, queue.origin_of(entry)).record,
            [this](uid_t uid) { return users_.name_of(uid); }, wall_now());
        if (!entry.array)
            records->emplace_back(record).id = job.step(0);
        records->push_back(std::move(record));
    }
    services_.history.add(records, [this, records, jobs](bool, const std::exception_ptr& failure) {
        std::vector<jobs::Event> events;
        for (Record& record : *records) {
            if (record.id.is_step())
                continue;
            written_(record);
            events.emplace_back(jobs::Filed{std::move(record)});
        }
        if (!failure)
            return core_.raise_in_slices(std::move(events), [this] { write_some(); });
        std::ranges::copy(jobs, std::back_inserter(unwritten_[served_last_]));
        write_timer_ = services_.loop.after(retry_delay, [this] { write_some(); });
    });
}

} // namespace corral
