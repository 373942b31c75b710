#include "corrald/store/queue_disk.h"

#include <algorithm>

namespace corral {
namespace {

constexpr const char* queue_subject = "the queue";
constexpr Usec tidy_interval = 1h;
/// So much may be set aside before users' room is looked at.
constexpr int64_t most_untidy_bytes = 32 << 20;
/// Commits wait for each such batch.
constexpr size_t discarded_at_once = 50;

std::string token_of(const Submission& submission) {
    return submission.batch && !submission.batch->token.empty()
               ? format("{}:{}", submission.uid, submission.batch->token)
               : "";
}

} // namespace

jobs::Resume QueueDisk::restore() {
    const std::string path = services_.paths.queue();
    try {
        store_.emplace(path);
        // A damaged file must be found out before the core has a part of it.
        std::set<Id> arrays;
        store_->read_entries([&](const Entry& entry) {
            if (!entry.demand || (entry.is_element() && !arrays.contains(entry.origin())))
                fail(ErrorKind::Failed, "the entry of {} is damaged", entry.id.title());
            if (entry.array)
                arrays.insert(entry.id);
        });
        tokens_ = store_->read_tokens();
        jobs::Resume rest{store_->read_use(), store_->read_reservations()};
        store_->read_entries(
            [this](Entry entry) { core_.raise(jobs::Restored{std::move(entry)}); });
        return rest;
    } catch (const Error& error) {
        store_.reset();
        unusable_ =
            format("cannot use the queue in {}: {}. No job can wait. Make room, mend the disk, or "
                   "move a damaged file aside; then run \"systemctl restart corrald\"",
                   path, error.what());
        services_.faults.report(queue_subject, unusable_);
        return {};
    }
}

std::optional<Id> QueueDisk::find_submitted(const Submission& submission) const {
    const auto found = tokens_.find(token_of(submission));
    return found == tokens_.end() ? std::nullopt : std::optional(found->second);
}

void QueueDisk::require_usable() const {
    if (!unusable_.empty())
        fail(ErrorKind::Failed, "{}", unusable_);
}

std::shared_ptr<QueueChanges::Arrival> QueueDisk::arrival_of(const Submission& submission) {
    return std::make_shared<QueueChanges::Arrival>(
        QueueChanges::Arrival{to_cbor(to_value(submission, Nulls::Dropped)), token_of(submission)});
}

void QueueDisk::save(jobs::Save& save) {
    if (!unusable_.empty())
        return;
    for (Entry& row : save.rows) {
        auto& latest = next_.entries[row.id];
        latest = std::make_unique<Entry>(std::move(row));
    }
    for (const Id& job : save.removed)
        next_.entries[job] = nullptr;
    for (Entry& row : save.ended) {
        untidy_bytes_ += row.size;
        tidy_within(untidy_bytes_ > most_untidy_bytes ? 0s
                                                      : services_.config.keep_environment + 1s);
        // If it is not null, it has been requeued since.
        if (auto& latest = next_.entries[row.id]; !latest)
            latest = std::make_unique<Entry>(std::move(row));
    }
    for (const auto& [job, papers] : save.arrivals)
        next_.arrivals[job] =
            std::move(*std::any_cast<std::shared_ptr<QueueChanges::Arrival>>(papers));
    if (save.use)
        next_.use = std::move(save.use);
    if (save.reservations)
        next_.reservations = std::move(save.reservations);
    serial_ = save.serial;
    // While the disk fails, only a submitter gets an attempt before the next that is due.
    if (!committing_ && (!timer_ || !save.arrivals.empty()))
        timer_ = services_.loop.soon([this] { commit(); });
}

void QueueDisk::commit() {
    timer_.reset();
    committing_ = true;
    const auto changes = std::make_shared<QueueChanges>(std::exchange(next_, {}));
    worker_.post(
        [this, changes] {
            store_->write(*changes);
            *changes = {}; // Many rows take a while to free.
        },
        [this, changes, serial = std::exchange(serial_, std::nullopt).value()](
            const std::exception_ptr& failure) { finish(*changes, serial, failure); });
}

void QueueDisk::finish(QueueChanges& changes, int64_t serial, const std::exception_ptr& failure) {
    committing_ = false;
    std::optional<Error> error;
    try {
        if (failure)
            std::rethrow_exception(failure);
        services_.faults.clear(queue_subject);
    } catch (const std::exception& cause) {
        error.emplace(ErrorKind::Failed, format("cannot write the queue in {}: {} (an "
                                                "administrator must make room, or mend the disk)",
                                                services_.paths.queue(), cause.what()));
        services_.faults.report(queue_subject, error->what());
        // The later rows win. The core refuses the arrivals, and has their rows deleted.
        for (auto& [job, row] : next_.entries)
            changes.entries[job] = std::move(row);
        next_.entries = std::move(changes.entries);
        if (!next_.reservations)
            next_.reservations = std::move(changes.reservations);
        serial_ = serial_.value_or(serial);
    }
    if (serial_)
        timer_ =
            services_.loop.after(error && next_.arrivals.empty() ? 1s : 0s, [this] { commit(); });
    core_.raise(jobs::Saved{serial, std::move(error)});
}

void QueueDisk::tidy_within(Usec delay) {
    if (monotonic_now() + delay >= tidy_at_)
        return;
    tidy_at_ = monotonic_now() + delay;
    tidy_timer_ = services_.loop.after(delay, [this] { tidy(); });
}

void QueueDisk::tidy() {
    const NodeConfig& config = services_.config;
    tidy_at_ = Usec::max();
    tidy_within(tidying_ ? 1s : std::clamp<Usec>(config.keep_environment, 1min, tidy_interval));
    if (!unusable_.empty() || std::exchange(tidying_, true))
        return;
    untidy_bytes_ = 0;
    discard(QueueStore::Relic::Request, nullptr);
}

/// Without `jobs`, it finds them first. Scripts follow requests. After a failure, such as a full
/// disk, the next tidy() tries again.
void QueueDisk::discard(QueueStore::Relic relic, std::shared_ptr<std::vector<Id>> jobs) {
    const NodeConfig& config = services_.config;
    const Usec history_age = config.history_max_age.value_or(longest_duration);
    const bool of_requests = relic == QueueStore::Relic::Request;
    const Usec before =
        wall_now() - (of_requests ? std::min(config.keep_environment, history_age) : history_age);
    const bool are_known = jobs != nullptr;
    if (!are_known)
        jobs = std::make_shared<std::vector<Id>>();
    worker_.post(
        [=, this] {
            if (!are_known)
                *jobs = store_->overdue(relic, before);
            const size_t count = std::min(jobs->size(), discarded_at_once);
            if (count > 0)
                store_->discard(relic, std::span(*jobs).last(count));
            jobs->resize(jobs->size() - count);
        },
        [=, this](const std::exception_ptr& failure) {
            if (!failure && !jobs->empty())
                discard(relic, jobs);
            else if (of_requests)
                discard(QueueStore::Relic::Script, nullptr);
            else
                tidying_ = false;
        });
}

void QueueDisk::read_script(
    const Id& job,
    std::function<void(const std::optional<std::string>&, const std::exception_ptr&)> then) {
    require_usable();
    const auto script = std::make_shared<std::optional<std::string>>();
    worker_.post([this, job, script] { *script = store_->read_script(job); },
                 [script, give = std::move(then)](const std::exception_ptr& failure) {
                     give(*script, failure);
                 });
}

void QueueDisk::read_ended(const std::set<Id>& jobs,
                           std::function<void(const Ended&, const std::exception_ptr&)> then) {
    require_usable();
    const auto found = std::make_shared<Ended>();
    for (const Id& job : jobs)
        if (const auto row = next_.entries.find(job); row != next_.entries.end() && row->second)
            found->emplace(job, row->second->snapshot());
    worker_.post(
        [this, jobs, found] {
            for (const Id& job : jobs)
                if (auto entry = store_->read_ended(job))
                    found->emplace(job, std::move(*entry));
        },
        [found, give = std::move(then)](const std::exception_ptr& failure) {
            give(*found, failure);
        });
}

void QueueDisk::read_request(const Id& job,
                             std::function<void(Submission, const std::exception_ptr&)> then) {
    const auto request = std::make_shared<Submission>();
    worker_.post(
        [this, job, request] {
            *request = from_value<Submission>(parse_cbor(store_->read_request(job)));
        },
        [request, give = std::move(then)](const std::exception_ptr& failure) {
            give(std::move(*request), failure);
        });
}

} // namespace corral
