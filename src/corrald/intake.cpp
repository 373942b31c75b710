#include "corrald/intake.h"

#include "base/error_code.h"
#include "base/text.h"
#include "base/variables.h"
#include "jobs/endings.h"

namespace corral {
namespace {

constexpr size_t most_queued_jobs = 2'000'000;
/// Of scripts and environments on the state disk.
constexpr Bytes most_queued_per_user = gibibyte * 4;

/// Whatever was exported, a corral command within the job must find this daemon.
void lead_back_to_session(Variables& environment) {
    set_variable(environment, "CORRAL_SESSION", "1");
    set_variable(environment, "XDG_RUNTIME_DIR", environment_or("XDG_RUNTIME_DIR", ""));
}

void require_element(const Term& term, const std::optional<IndexSet>& indices) {
    if (term.index && !(indices && indices->has(*term.index)))
        fail(ErrorKind::NotFound, ErrorCode::BadDependency, "--dependency: {} has no element {}",
             term.job->title(), *term.index);
}

} // namespace

EventLoop::Callback Intake::then(const std::shared_ptr<Pending>& pending,
                                 void (Intake::*method)(const std::shared_ptr<Pending>&)) {
    return [this, pending, method] {
        try {
            (this->*method)(pending);
        } catch (const Error& error) {
            pending->accepted({}, &error);
        }
    };
}

void Intake::require_room(uid_t uid) const {
    parts_.running.require_room(uid, parts_.stored.clients().count(uid),
                                parts_.stored.clients().count());
}

void Intake::submit(Submission submission, Fd client, Acceptance accepted) {
    if (!submission.batch)
        require_room(submission.uid);
    if (submission.slurm) {
        submission.slurm_gpus = slurms_gpus(*submission.slurm, parts_.machine.hardware().gpus);
        return parts_.running.keep_slurms(std::move(submission), std::move(client),
                                          std::move(accepted));
    }
    if (const auto earlier = parts_.disk.find_submitted(submission))
        return accepted(*earlier, nullptr);
    if (mode_ == Mode::Session)
        lead_back_to_session(submission.request.context.environment);
    const auto pending = std::make_shared<Pending>(
        Pending{std::move(submission), std::move(client), std::move(accepted)});
    if (pending->submission.request.job)
        join(pending);
    else
        check_dependency(pending);
}

void Intake::join(const std::shared_ptr<Pending>& pending) {
    Request& request = pending->submission.request;
    if (request.memory_if_enforceable && !parts_.machine.hardware().limits_memory)
        request.resources.memory = request.resources.memory_per_cpu = std::nullopt;
    require_controllers(parts_.machine.hardware(), request.resources);
    const Entry* entry =
        parts_.running.find_job(*request.job) ? nullptr : parts_.queue.find(*request.job);
    if (!entry || (entry->stage != life::Stage::Waiting && entry->stage != life::Stage::Claimed))
        return add_step(pending);
    if (entry->kind == Entry::Kind::Batch || parts_.queue.obstacle(*entry) || request.immediate)
        fail(ErrorKind::Busy, ErrorCode::Pending,
             "{} has not started, so it has no room for a step yet", entry->id.title());
    parts_.stored.hand_to_keeper(entry->id, then(pending, &Intake::add_step));
}

void Intake::add_step(const std::shared_ptr<Pending>& pending) {
    parts_.running.add_step(std::move(pending->submission), std::move(pending->client),
                            pending->accepted);
}

void Intake::verify(const Dependency& dependency, std::function<void(const Error*)> then) {
    std::vector<Term> ended;
    std::vector<Id> jobs;
    for (const Term& term : dependency.terms) {
        if (const Entry* alive = term.job ? parts_.queue.find(*term.job) : nullptr) {
            require_element(term,
                            alive->array ? std::optional(alive->array->indices) : std::nullopt);
        } else if (term.job) {
            ended.push_back(term);
            jobs.push_back(*term.job);
        }
    }
    if (ended.empty())
        return then(nullptr);
    history_.find_all(jobs, [ended, reply = std::move(then)](const HistoryWriter::Found& found,
                                                             const std::exception_ptr& failure) {
        try {
            if (failure)
                std::rethrow_exception(failure);
            for (const Term& term : ended) {
                if (!found.contains(*term.job))
                    fail(ErrorKind::NotFound, ErrorCode::BadDependency,
                         "--dependency: there is no {} (see \"corral list\" and \"corral acct\")",
                         term.job->title());
                require_element(term, IndexSet::parse(found.at(*term.job)));
            }
        } catch (const Error& error) {
            return reply(&error);
        }
        reply(nullptr);
    });
}

void Intake::check_dependency(const std::shared_ptr<Pending>& pending) {
    verify(Dependency::parse(pending->submission.request.queueing.dependency),
           [this, pending](const Error* error) {
               if (error)
                   pending->accepted({}, error);
               else
                   parts_.users.with_limits(pending->submission.uid,
                                            then(pending, &Intake::make_job));
           });
}

const UserLimits& Intake::check_job(Submission& submission) const {
    if (!parts_.config_error.empty())
        fail(ErrorKind::Failed, "this node takes no jobs until its configuration is mended: {}",
             parts_.config_error);
    const UserLimits* limits = parts_.users.limits_of(submission.uid);
    if (!limits)
        fail(ErrorKind::Failed,
             "the lookup of uid {}, whose groups decide its limits, takes too long",
             submission.uid);
    fit_to_node(submission, parts_.config);
    fit_gpu_type(submission, parts_.machine.hardware().gpus);
    Pool(parts_.machine.hardware(), parts_.config.reserved_cpus)
        .smallest_grant({submission.uid, *limits, demand_of(submission, *limits)});
    return *limits;
}

void Intake::forecast(Submission submission, const Forecast& reply) {
    if (submission.request.job)
        fail_invalid("only a new job's start can be estimated");
    const auto pending = std::make_shared<Pending>(Pending{std::move(submission), {}, {}, reply});
    pending->accepted = [reply](const Id&, const Error* error) { reply({}, {}, error); };
    check_dependency(pending);
}

void Intake::make_job(const std::shared_ptr<Pending>& pending) {
    Submission& submission = pending->submission;
    const UserLimits* limits = &check_job(submission);
    const SharedDemand demand = parts_.queue.share(demand_of(submission, *limits));
    Status job = describe_job(parts_.running.next_id(), submission, demand->time_limit);
    if (pending->forecast) {
        const Queueing& queueing = submission.request.queueing;
        const auto start = queueing.hold || !queueing.dependency.empty()
                               ? std::nullopt
                               : dispatcher_.would_start(entry_of_kept(job, demand));
        return pending->forecast(job.id(), start ? std::max(start, queueing.begin) : start,
                                 nullptr);
    }

    Verdict verdict{{}, "its dependency, its begin time or its release"};
    if (!submission.batch && !submission.request.queueing.defers()) {
        Entry entry = entry_of_kept(job, demand);
        entry.nice = submission.request.queueing.nice;
        verdict = dispatcher_.try_at_once(std::move(entry));
    }
    if (!verdict.grant && submission.request.immediate)
        fail(ErrorKind::Busy, ErrorCode::WouldWait, "cannot start at once: it would wait for {}",
             verdict.waits_for);
    if (!verdict.grant)
        return enqueue(*pending, std::move(job), demand, *limits);
    job.grant = std::move(verdict.grant);
    parts_.running.start_next(job, std::move(submission), std::move(pending->client),
                              pending->accepted);
    parts_.queue.add(entry_of_kept(job, demand));
}

void Intake::enqueue(Pending& pending, Status job, const SharedDemand& demand,
                     const UserLimits& limits) {
    parts_.disk.require_usable();
    const Queue::Load load = parts_.queue.load_of(job.record.uid);
    if (limits.max_waiting_jobs && load.jobs >= *limits.max_waiting_jobs)
        fail(ErrorKind::LimitExceeded, ErrorCode::UserLimit,
             "you have {} in the queue, which is the most (MaxWaitingJobsPerUser=); an array "
             "counts as one",
             count_of(static_cast<size_t>(load.jobs), "job"));
    if (Bytes(load.bytes) > most_queued_per_user)
        fail(ErrorKind::LimitExceeded,
             "the scripts and environments of your waiting jobs take {}, which is the most; an "
             "array needs only one of each",
             most_queued_per_user);
    if (parts_.queue.entries().size() >= most_queued_jobs)
        fail(ErrorKind::LimitExceeded, "the queue has {} jobs, which is the most",
             most_queued_jobs);

    QueueChanges::Arrival arrival = QueueDisk::arrival_of(pending.submission);
    job.record.id = parts_.running.take_id();
    Entry entry = describe_entry(job, pending.submission, static_cast<bool>(pending.client));
    entry.demand = demand;
    entry.size = static_cast<int>(arrival.request.size());
    parts_.stored.arrive(std::move(entry), std::move(arrival), std::move(pending.client),
                         pending.accepted);
}

} // namespace corral
