#include "corrald/calls/rerunning.h"

#include "base/error_code.h"
#include "base/variables.h"

namespace corral {
namespace {

/// The job as it was last updated, without what held for that one submission only.
void renew(Submission& submission, const Entry& entry) {
    Request& request = submission.request;
    const bool asked_for_limit = request.time_limit.has_value();
    apply_entry(submission, entry, entry);
    if (asked_for_limit && !request.time_limit)
        request.time_limit = 0us;
    const Queueing earlier = std::exchange(request.queueing, {});
    request.queueing.nice = entry.nice;
    request.queueing.comment = earlier.comment;
    if (earlier.dependency == "singleton")
        request.queueing.dependency = earlier.dependency;
    unset_variable(request.context.environment, "SLURM_JOB_DEPENDENCY");
    request.context.caller.reset();
    const Asked asked = entry.described(entry).asked.value();
    request.notes.mail = asked.mail;
    request.notes.other_flags = asked.other_flags;
    request.notes.notices.clear();
    request.notes.submit_line.reset();
    submission.batch->requeue = entry.requeue;
    submission.batch->token.clear();
}

/// One call on its way through the history and the queue's file.
class RerunSearch : public std::enable_shared_from_this<RerunSearch> {
public:
    RerunSearch(Node& node, bus::Call call, const Id& id, Value changes, Resubmission then)
        : node_(node), call_(std::move(call)), id_(id), changes_(std::move(changes)),
          then_(std::move(then)) {
        only_failed_ = from_value<std::optional<bool>>(changes_.take("failed")).value_or(false);
    }

    /// `user` is the name that the caller's uid has now.
    void begin(std::string user, FairQueue::Turn turn);

private:
    void on_record(const std::optional<Record>& record);
    void on_entry(const Entry& entry);
    std::string indices_of(const Array& array) const;
    void require_owner(uid_t owner) const;
    void answer(Submission submission) const;

    Node& node_;
    bus::Call call_;
    Id id_;
    Value changes_;
    Resubmission then_;
    bool only_failed_ = false;
    std::string user_;
    FairQueue::Turn turn_;
    std::optional<int> index_;
    Entry entry_;
    std::string array_;
};

void RerunSearch::require_owner(uid_t owner) const {
    if (owner != call_.uid())
        fail(ErrorKind::AccessDenied,
             "job {} is another user's, and only its owner may run it again", id_.job());
}

void RerunSearch::begin(std::string user, FairQueue::Turn turn) {
    user_ = std::move(user);
    turn_ = std::move(turn);
    if (node_.may_be_alive(id_)) {
        require_owner(node_.owner(id_));
        fail(ErrorKind::Busy,
             R"(job {} has not ended (see "corral wait", or "corral requeue" to start it anew))",
             id_.job());
    }
    node_.history().find(id_.job(),
                         [self = shared_from_this()](const auto& record, const auto& failure) {
                             complete(self->call_, failure, [&] { self->on_record(record); });
                         });
}

void RerunSearch::on_record(const std::optional<Record>& record) {
    const Id origin = record ? record->array_job.value_or(record->id) : id_.job();
    index_ = id_.is_command() ? id_.command_number() : record ? record->array_index : std::nullopt;
    if (record) {
        require_owner(record->uid);
        if (record->job_kind != JobKind::Batch)
            fail_invalid("{} was no batch job, so its environment was not kept; only jobs of "
                         "\"corral submit\" and sbatch can be run again",
                         record->title());
        if (only_failed_ && !record->array && record->state == State::Completed)
            fail(ErrorKind::NotFound, "{} completed, so --failed leaves nothing to run",
                 record->title());
    }
    // An array goes on while one of its elements is run again.
    if (const Entry* entry = node_.queue().find(origin); entry && entry->kind == Entry::Kind::Batch)
        return on_entry(*entry);
    if (!record)
        fail(ErrorKind::NotFound, ErrorCode::NoSuchJob, "there is no {} (see \"corral acct\")",
             origin.title());
    node_.disk().read_ended(
        {origin}, [self = shared_from_this(), origin](const auto& ended, const auto& failure) {
            complete(self->call_, failure, [&] {
                if (!ended.contains(origin))
                    fail(ErrorKind::NotFound,
                         "the environment of {} is no longer kept (KeepEnvironmentSec=); "
                         "\"scontrol write batch_script {}\" may still have its script to submit",
                         origin.title(), origin);
                self->on_entry(ended.at(origin));
            });
        });
}

std::string RerunSearch::indices_of(const Array& array) const {
    IndexSet indices = only_failed_ ? array.failed | array.unstarted : array.indices;
    if (index_ && !array.indices.has(*index_))
        fail(ErrorKind::NotFound, ErrorCode::NoSuchJob, "{} has no element {}", entry_.id.title(),
             *index_);
    if (index_)
        indices = indices & IndexSet::parse(std::to_string(*index_));
    if (indices.empty())
        fail(ErrorKind::NotFound, "{}{} completed, so --failed leaves nothing to run",
             entry_.id.title(), index_ ? format("_{}", *index_) : "");
    return indices.text() + (array.most_at_once ? format("%{}", *array.most_at_once) : "");
}

void RerunSearch::on_entry(const Entry& entry) {
    require_owner(entry.uid);
    entry_ = entry.snapshot();
    if (index_ && !entry_.array)
        fail(ErrorKind::NotFound, ErrorCode::NoSuchJob, "{} is no array", entry_.id.title());
    array_ = entry_.array ? indices_of(*entry_.array) : "";
    // The uid may have been given to someone else since.
    if (entry_.user && *entry_.user != user_)
        fail(ErrorKind::AccessDenied, "{} was submitted by {}, and uid {} {}", entry_.id.title(),
             *entry_.user, entry_.uid,
             user_.empty() ? "cannot be looked up now; try again" : "is now " + user_);
    node_.disk().read_request(
        entry_.id, [self = shared_from_this()](Submission found, const auto& failure) {
            complete(self->call_, failure, [&] { self->answer(std::move(found)); });
        });
}

void RerunSearch::answer(Submission submission) const {
    renew(submission, entry_);
    submission.batch->array = array_;
    // The two ways to ask for memory exclude each other.
    if (Resources& asked = submission.request.resources;
        !changes_["memory_limit_bytes"].is_null() || !changes_["memory_per_cpu_bytes"].is_null())
        asked.memory = asked.memory_per_cpu = std::nullopt;
    Value options = changed_from_default(submission.request);
    options.set("command", to_value(submission.command));
    for (const Value& part : {changed_from_default(*submission.batch), changes_})
        for (const auto& [key, value] : part.object())
            if (key != "failed")
                options.set(key, value);
    then_(options);
}

} // namespace

void find_resubmission(Node& node, Readings& readings, const bus::Call& call, const Id& id,
                       const Value& changes, Resubmission then) {
    if (id.step_number() > 0)
        fail_invalid("{} is a part of a job, and cannot be run again by itself", id.title());
    const auto search = std::make_shared<RerunSearch>(node, call, id.is_command() ? id : id.job(),
                                                      changes, std::move(then));
    node.users().with_present_name(call.uid(), [=, &readings](const std::string& user) {
        call.attempt([&] {
            readings.in_history_turn(call, [search, user](FairQueue::Turn turn) {
                search->begin(user, std::move(turn));
            });
        });
    });
}

} // namespace corral
