#include "corrald/store/queue_disk.h"

namespace corral {
namespace {

constexpr const char* queue_subject = "the queue";

std::string token_of(const Submission& submission) {
    return submission.batch && !submission.batch->token.empty()
               ? format("{}:{}", submission.uid, submission.batch->token)
               : "";
}

} // namespace

QueueDisk::QueueDisk(EventLoop& loop, const Paths& paths, FaultLog& faults, Queue& queue,
                     Written written)
    : loop_(loop), path_(paths.queue()), faults_(faults), queue_(queue),
      written_(std::move(written)), worker_(loop) {
    try {
        load();
    } catch (const Error& error) {
        store_.reset();
        while (!queue_.entries().empty())
            queue_.remove(Id(queue_.entries().rbegin()->first), nullptr);
        unusable_ =
            format("cannot use the queue in {}: {}. No job can wait. Make room, mend the disk, or "
                   "move a damaged file aside; then run \"systemctl restart corrald\"",
                   path_, error.what());
        faults_.report(queue_subject, unusable_);
    }
    queue_.take_changed();
}

void QueueDisk::load() {
    queue_.set_time(wall_now());
    store_.emplace(path_);
    // An array's elements are among its `elements` only once they are all back, and until then it
    // would seem to have ended. So the dependencies come last.
    std::vector<std::pair<Id, Dependency>> dependencies;
    store_->read_entries([&](Entry entry) {
        if (!entry.demand || (entry.is_element() &&
                              !(queue_.find(entry.origin()) && queue_.find(entry.origin())->array)))
            fail(ErrorKind::Failed, "the entry of {} is damaged", entry.id.title());
        entry.demand = queue_.share(*entry.demand);
        entry.client_away = entry.kind == Entry::Kind::Attached;
        if (!entry.dependency.terms.empty())
            dependencies.emplace_back(entry.id, std::exchange(entry.dependency, {}));
        queue_.add(std::move(entry));
    });
    for (auto& each : dependencies)
        queue_.change(each.first, [&](Entry& entry) { entry.dependency = std::move(each.second); });
    tokens_ = store_->read_tokens();
    stored_use_ = store_->read_use();
}

std::optional<Id> QueueDisk::find_submitted(const Submission& submission) const {
    const auto found = tokens_.find(token_of(submission));
    return found == tokens_.end() ? std::nullopt : std::optional(found->second);
}

void QueueDisk::require_usable() const {
    if (!unusable_.empty())
        fail(ErrorKind::Failed, "{}", unusable_);
}

QueueChanges::Arrival QueueDisk::arrival_of(const Submission& submission) {
    return {to_cbor(to_value(submission)), token_of(submission)};
}

void QueueDisk::add(const Id& job, QueueChanges::Arrival arrival) {
    next_.changes.arrivals[job] = std::move(arrival);
    report_on(job);
}

void QueueDisk::report_on(const Id& job) {
    next_.reports[job] = queue_.find(job)->stage;
    flush();
}

void QueueDisk::note_use(const RecentUse& use, bool now) {
    next_.changes.use = use;
    use_is_due_ = use_is_due_ || now;
}

void QueueDisk::flush(Worker::Completion done) {
    // A commit that is under way may hold the change that the caller has in mind.
    if (done && !committing_ && !queue_.has_changed())
        return done(nullptr);
    if (done)
        next_.waiting.push_back(std::move(done));
    const bool awaited = !next_.waiting.empty() || !next_.changes.arrivals.empty();
    if (!committing_ && !timer_ && unusable_.empty() &&
        (awaited || (!retry_ && (queue_.has_changed() || use_is_due_ || !next_.reports.empty()))))
        timer_ = loop_.soon([this] { commit(); });
}

void QueueDisk::commit() {
    timer_.reset();
    retry_.reset();
    use_is_due_ = false;
    committing_ = true;
    const auto commit = std::make_shared<Commit>(std::exchange(next_, {}));
    commit->changed = queue_.take_changed();
    for (const Id& job : commit->changed) {
        const Entry* entry = queue_.find(job);
        commit->changes.entries[job] = entry && entry->stored() ? encode(*entry) : "";
    }
    worker_.post([this, commit] { store_->write(commit->changes); },
                 [this, commit](const std::exception_ptr& failure) { finish(*commit, failure); });
}

void QueueDisk::finish(Commit& commit, const std::exception_ptr& failure) {
    committing_ = false;
    std::optional<Error> error;
    try {
        if (failure)
            std::rethrow_exception(failure);
        faults_.clear(queue_subject);
    } catch (const std::exception& cause) {
        error.emplace(ErrorKind::Failed, format("cannot write the queue in {}: {} (an "
                                                "administrator must make room, or mend the disk)",
                                                path_, cause.what()));
        faults_.report(queue_subject, error->what());
        queue_.put_back_changed(commit.changed);
        next_.reports.insert(commit.reports.begin(), commit.reports.end());
        retry_ = loop_.after(1s, [this] {
            retry_.reset();
            flush();
        });
    }
    for (const auto& report : commit.reports)
        if (const Entry* entry = queue_.find(report.first); entry && entry->stage == report.second)
            loop_.guard([&] { written_(report.first, error ? &*error : nullptr); });
    for (const Worker::Completion& done : commit.waiting)
        loop_.guard([&] { done(error ? std::make_exception_ptr(*error) : nullptr); });
    flush();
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
