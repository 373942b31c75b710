#include "accounting/history_writer.h"

#include "base/error.h"
#include "base/text.h"
#include "spool/command_log.h"

#include <algorithm>

namespace corral {
namespace {

/// Long enough for a burst of short steps to share one sync.
constexpr Usec batch_delay = 10ms;
constexpr size_t records_a_transaction = 2000;
constexpr size_t most_unspooled = 10'000;

void log_failure(const char* deed, const std::exception_ptr& failure) {
    try {
        if (failure)
            std::rethrow_exception(failure);
    } catch (const Error& error) {
        log(Priority::Warning, "cannot {}: {}", deed, error.what());
    }
}

} // namespace

HistoryWriter::HistoryWriter(EventLoop& loop, const Paths& paths, FaultLog& faults)
    : loop_(loop), faults_(faults), path_(paths.history()), spool_path_(paths.spool()),
      spool_(paths), upkeep_(loop.every(10min, [this] { set_max_age(max_age_); })), worker_(loop) {}

template <class Work>
auto HistoryWriter::with_history(Work work) {
    try {
        if (!history_)
            history_.emplace(path_);
        return work(*history_);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::InvalidArgument)
            throw;
        history_.reset(); // So that a file that has been mended or moved aside is opened anew.
        fail(ErrorKind::Failed,
             "cannot use the history in {}: {}. New records wait in the spool. Make room, mend the "
             "disk, or move a damaged file aside; then run \"systemctl reload corrald\"",
             path_, error.what());
    }
}

std::optional<Record> HistoryWriter::in_spool(const Id& id) const {
    auto record = spool_.read(id);
    return record ? record : spool_.marked(id);
}

void HistoryWriter::look_into(const std::function<void(History&)>& look) {
    try {
        with_history(look);
    } catch (const Error& error) {
        faults_.report("the history", error.what());
    }
}

HistoryWriter::Batch& HistoryWriter::next_batch() {
    if (!batch_) {
        batch_ = std::make_shared<Batch>();
        batch_timer_ = loop_.after(batch_delay, [this] { post_batch(); });
    }
    return *batch_;
}

void HistoryWriter::file(const Id& id, std::optional<Record> unspooled) {
    if (unspooled)
        next_batch().unspooled.push_back(std::move(*unspooled));
    else
        next_batch().ids.insert(id);
}

void HistoryWriter::reconcile(const Id& job, int steps_made, std::set<Id> alive) {
    next_batch().reckonings.emplace(job, Reckoning{steps_made, std::move(alive)});
}

void HistoryWriter::secure_marker(const Id& id) {
    next_batch().markers.push_back(id);
}

void HistoryWriter::set_max_age(std::optional<Usec> age) {
    max_age_ = age;
    next_batch();
    expire(0);
}

void HistoryWriter::expire(int64_t so_far) {
    if (!max_age_)
        return finish_expiry(so_far);
    // In pieces, so that records and questions get their turn in between.
    ask<int64_t>(
        [this, before = wall_now() - *max_age_] {
            return with_history([&](History& history) { return history.expire(before); });
        },
        [this, so_far](int64_t removed, const std::exception_ptr& failure) {
            log_failure("delete old records", failure);
            removed > 0 ? expire(so_far + removed) : finish_expiry(so_far);
        });
}

void HistoryWriter::finish_expiry(int64_t removed) {
    if (removed == 0)
        return;
    worker_.post([this] { with_history([](History& history) { history.shrink(); }); },
                 [removed, age = max_age_](const std::exception_ptr& failure) {
                     JournalEntry(Priority::Notice,
                                  format("deleted {} from the history, as HistoryMaxAgeSec={} asks",
                                         count_of(static_cast<size_t>(removed), "record"),
                                         age ? format_duration(*age) : ""))
                         .field("CORRAL_DELETED_RECORDS", std::to_string(removed))
                         .send();
                     log_failure("give the space of deleted records back", failure);
                 });
}

void HistoryWriter::post_batch() {
    batch_timer_.reset();
    if (!batch_)
        return;
    worker_.post([this, batch = std::exchange(batch_, nullptr)] { process(*batch); },
                 [this](const std::exception_ptr& failure) {
                     try {
                         if (failure)
                             std::rethrow_exception(failure);
                         faults_.clear("the history");
                     } catch (const Error& error) {
                         faults_.report("the history", error.what());
                     }
                 });
}

/// Adds the batch to the backlog, and writes a lost record for each marker that is left alone.
void HistoryWriter::gather(Batch& batch) {
    for (const Id& id : batch.reckonings.empty() ? std::vector<Id>() : spool_.ids()) {
        const auto [first, last] = batch.reckonings.equal_range(id.job());
        for (auto each = first; each != last; ++each) {
            if (id.step_number() >= each->second.steps_made || each->second.alive.contains(id) ||
                backlog_.ids.contains(id) || !batch.ids.insert(id).second || spool_.read(id))
                continue;
            bool spooled = true;
            if (Record lost = spool_.finish(spool_.as_lost(id), spooled); !spooled)
                batch.unspooled.push_back(std::move(lost));
        }
    }
    backlog_.ids.merge(batch.ids);
    for (Record& record : batch.unspooled)
        if (backlog_.unspooled.size() < most_unspooled)
            backlog_.unspooled.push_back(std::move(record));
}

void HistoryWriter::process(Batch& batch) {
    gather(batch);
    std::erase_if(batch.markers, [this](const Id& id) { return backlog_.ids.contains(id); });
    if (!batch.markers.empty())
        spool_.sync_markers(batch.markers);
    const auto add = [this](const std::vector<Record>& records) {
        with_history([&](History& history) { history.add(records); });
    };
    with_history([](History&) {});
    for (const Id& sweep : batch.running_sweeps)
        collect_commands(spool_path_, sweep, nullptr, add);
    while (!backlog_.ids.empty() || !backlog_.unspooled.empty()) {
        std::vector<Record> records = backlog_.unspooled;
        auto end = backlog_.ids.begin();
        for (; end != backlog_.ids.end() && records.size() < records_a_transaction; ++end)
            if (auto record = spool_.read(*end))
                records.push_back(std::move(*record));
        for (const Record& record : records)
            collect_commands(spool_path_, record.id, &record, add);
        add(records);
        backlog_.unspooled.clear();
        backlog_.ids.erase(backlog_.ids.begin(), end);
        for (const Record& record : records)
            spool_.remove(record.id);
    }
}

template <class Answer>
void HistoryWriter::ask(std::function<Answer()> question, Reply<Answer> reply) {
    post_batch();
    const auto answer = std::make_shared<Answer>();
    worker_.post([answer, run = std::move(question)] { *answer = run(); },
                 [answer, then = std::move(reply)](const std::exception_ptr& failure) {
                     then(*answer, failure);
                 });
}

std::optional<Record> HistoryWriter::latest_record(const Id& id) {
    auto waiting = spool_.read(id);
    return waiting ? waiting : with_history([&](History& history) { return history.find(id); });
}

void HistoryWriter::find(const Id& id, Reply<std::optional<Record>> reply) {
    ask<std::optional<Record>>([this, id] { return latest_record(id); }, std::move(reply));
}

void HistoryWriter::find_all(std::vector<Id> jobs, Reply<Found> reply) {
    ask<Found>(
        [this, wanted = std::move(jobs)] {
            Found found;
            for (const Id& job : wanted)
                if (auto record = latest_record(job))
                    found[job] = std::move(*record);
            return found;
        },
        std::move(reply));
}

void HistoryWriter::find_namesakes(const Record& job, Reply<std::vector<Record>> reply) {
    ask<std::vector<Record>>(
        [this, uid = job.uid, name = job.name] {
            return with_history([&](History& history) { return history.latest_jobs(uid, name); });
        },
        std::move(reply));
}

void HistoryWriter::find_known(std::vector<Id> jobs, Reply<Known> reply) {
    ask<Known>(
        [this, wanted = std::move(jobs)] {
            Known known;
            for (const Id& job : wanted)
                if (const auto record = latest_record(job))
                    known[job] = IndexSet::parse(record->array ? record->array->indices : "");
            return known;
        },
        std::move(reply));
}

void HistoryWriter::find_elements(std::vector<Target> targets, size_t most, Reply<Runs> reply) {
    ask<Runs>(
        [this, most, wanted = std::move(targets)] {
            Runs found;
            size_t count = 0;
            for (const Target& target : wanted) {
                found.push_back(with_history([&](History& history) {
                    return history.last_runs(target.id,
                                             target.elements ? &*target.elements : nullptr, most);
                }));
                if ((count += found.back().size()) > most)
                    fail(ErrorKind::LimitExceeded,
                         "one command may name {} elements that have ended at the most", most);
            }
            return found;
        },
        std::move(reply));
}

/// What has ended, and the history has not taken.
std::vector<Record> HistoryWriter::unfiled() const {
    std::vector<Record> records = backlog_.unspooled;
    for (const Id& id : backlog_.ids)
        if (auto record = records.size() < most_unspooled ? spool_.read(id) : std::nullopt)
            records.push_back(std::move(*record));
    return records;
}

void HistoryWriter::is_filed(const Id& job, Reply<bool> reply) {
    next_batch(); // Tries what is left over again.
    ask<bool>([this, job] { return std::ranges::count(spool_.ids(), job, &Id::job) == 0; },
              std::move(reply));
}

void HistoryWriter::add(std::shared_ptr<const std::vector<Record>> records, Reply<bool> reply) {
    ask<bool>(
        [this, added = std::move(records)] {
            with_history([&](History& history) { history.add(*added); });
            return true;
        },
        std::move(reply));
}

void HistoryWriter::query(HistoryQuery query, std::optional<uid_t> owner,
                          Reply<HistoryPage> reply) {
    if (faults_.active().contains("the history"))
        next_batch(); // There may be room by now for what is left over.
    ask<HistoryPage>(
        [this, owner, asked = std::move(query)] {
            return with_history(
                [&](History& history) { return history.query(asked, owner, unfiled()); });
        },
        std::move(reply));
}

} // namespace corral
