#include "corrald/intake.h"

#include "base/error_code.h"
#include "base/text.h"
#include "base/variables.h"
#include "job/memory_need.h"
#include "jobs/endings.h"
#include "jobs/labels.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t most_queued_jobs = 2'000'000;

/// Whatever was exported, a corral command within the job must find this daemon.
void lead_back_to_session(Variables& environment) {
    set_variable(environment, "CORRAL_SESSION", "1");
    set_variable(environment, "XDG_RUNTIME_DIR", environment_or("XDG_RUNTIME_DIR", ""));
}

void require_element(const Term& term, const IndexSet* indices) {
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
    running_.require_room(uid, clients_.count(uid), clients_.count());
}

void Intake::submit(Submission submission, Fd client, Acceptance accepted) {
    if (!submission.batch)
        require_room(submission.uid);
    if (submission.slurm) {
        submission.slurm_gpus =
            slurms_gpus(*submission.slurm, services_.machine.hardware().every_gpu());
        return running_.keep_slurms(std::move(submission), std::move(client), std::move(accepted));
    }
    if (const auto earlier = disk_.find_submitted(submission))
        return accepted(*earlier, nullptr);
    if (services_.mode == Mode::Session)
        lead_back_to_session(submission.request.context.environment);
    const auto pending = std::make_shared<Pending>(
        Pending{std::move(submission), std::move(client), std::move(accepted)});
    if (pending->submission.request.job)
        join(pending);
    else if (const Resources& asked = pending->submission.request.resources;
             asked.memory_grows && !asked.memory)
        recall_memory(pending);
    else
        check_dependency(pending);
}

/// Without a history, the job starts from the usual size.
void Intake::recall_memory(const std::shared_ptr<Pending>& pending) {
    const Record job = describe_job({}, pending->submission, {}).record;
    services_.history.find_namesakes(
        job, [job, pending, go_on = then(pending, &Intake::check_dependency)](
                 const std::vector<Record>& earlier, const std::exception_ptr&) {
            if (const auto first = first_memory_limit(job, earlier))
                pending->submission.request.resources.memory = std::min(*first, pebibyte);
            go_on();
        });
}

void Intake::join(const std::shared_ptr<Pending>& pending) {
    Request& request = pending->submission.request;
    if (request.notes.mail.notify)
        fail_invalid("--notify is for a new job, and this would be a step of {}; give the flag to "
                     "the command that makes the job",
                     request.job->title());
    if (request.memory_if_enforceable && !services_.machine.hardware().limits_memory)
        request.resources.forget_memory();
    require_controllers(services_.machine.hardware(), request.resources);
    const Entry* entry =
        running_.find_job(*request.job) ? nullptr : core_.queue().find(*request.job);
    if (!entry ||
        (!entry->life.takes(life::Event::Join) && !entry->life.takes(life::Event::Loaded)))
        return add_step(pending);
    if (entry->kind == Entry::Kind::Batch || core_.queue().obstacle(*entry) || request.immediate)
        fail(ErrorKind::Busy, ErrorCode::Pending,
             "{} has not started, so it has no room for a step yet", entry->id.title());
    core_.raise(
        jobs::Join{entry->id, [add = then(pending, &Intake::add_step)](const Error*) { add(); }});
}

void Intake::add_step(const std::shared_ptr<Pending>& pending) {
    running_.add_step(std::move(pending->submission), std::move(pending->client),
                      pending->accepted);
}

void Intake::verify(const Dependency& dependency, std::function<void(const Error*)> then) {
    std::vector<Term> ended;
    std::vector<Id> jobs;
    for (const Term& term : dependency.terms) {
        if (const Entry* alive = term.job ? core_.queue().find(*term.job) : nullptr) {
            require_element(term, alive->array ? &alive->array->indices : nullptr);
        } else if (term.job) {
            ended.push_back(term);
            jobs.push_back(*term.job);
        }
    }
    if (ended.empty())
        return then(nullptr);
    services_.history.find_known(jobs, [ended, reply = std::move(then)](
                                           const HistoryWriter::Known& found,
                                           const std::exception_ptr& failure) {
        try {
            if (failure)
                std::rethrow_exception(failure);
            for (const Term& term : ended) {
                if (!found.contains(*term.job))
                    fail(ErrorKind::NotFound, ErrorCode::BadDependency,
                         "--dependency: there is no {} (see \"corral list\" and \"corral acct\")",
                         term.job->title());
                require_element(term, &found.at(*term.job));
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
               else if (const Reservation* named = reservation_of(pending->submission);
                        named && !named->groups.empty())
                   services_.users.with_groups(pending->submission.uid,
                                               then(pending, &Intake::make_job));
               else
                   services_.users.with_limits(pending->submission.uid,
                                               then(pending, &Intake::make_job));
           });
}

const Reservation* Intake::reservation_of(const Submission& submission) const {
    const auto& name = submission.request.notes.labels.reservation;
    return name ? core_.reservations().find(*name) : nullptr;
}

/// A script may come from another site, so these are no errors.
void Intake::note_unknown_names(Submission& submission, const Demand& demand) const {
    Notes& notes = submission.request.notes;
    if (notes.labels.reservation && !reservation_of(submission))
        notes.notices.push_back(format("this node has no reservation {}, so the job ran without",
                                       ellipsize(*notes.labels.reservation, 64)));
    const auto unknown = std::ranges::find_if(demand.counted, [this](const Amount& each) {
        return std::ranges::count(services_.config.licenses, each.kind, &Amount::kind) == 0;
    });
    if (unknown != demand.counted.end())
        notes.notices.push_back(format("--licenses has no effect here for {}",
                                       ellipsize(unknown->kind.substr(kind::license.size()), 64)));
}

void Intake::check_job(Pending& pending) const {
    Submission& submission = pending.submission;
    if (!config_error_.empty())
        fail(ErrorKind::Failed, "this node takes no jobs until its configuration is mended: {}",
             config_error_);
    const UserLimits* limits = services_.users.limits_of(submission.uid);
    if (!limits)
        fail(ErrorKind::Failed,
             "the lookup of uid {}, whose groups decide its limits, has failed or takes too long",
             submission.uid);
    if (const auto& command = submission.request.notes.mail.notify)
        validate_notify_command(*command);
    fit_to_node(submission, services_.config);
    fit_gpu_type(submission, services_.machine.hardware().gpus);
    Demand& demand = pending.demand = demand_of(submission, *limits, services_.config);
    const Grant smallest = Pool(services_.machine.hardware(), services_.config)
                               .smallest_grant({submission.uid, *limits, demand});
    jobs::take_reservation(demand, reservation_of(submission), submission.uid, smallest, node_);
    note_unknown_names(submission, demand);
    pending.most_waiting = limits->max_waiting_jobs;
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
    const Queueing& queueing = submission.request.queueing;
    check_job(*pending);
    if (!pending->forecast && (submission.batch || queueing.defers()))
        return wait(pending, "its dependency, its begin time or its release");
    Status job = describe_job(running_.next_id(), submission, pending->demand.time_limit);
    if (!pending->forecast)
        return start_or_wait(pending, std::move(job));
    const auto start =
        queueing.hold || !queueing.dependency.empty()
            ? std::nullopt
            : core_.would_start(unstored_entry(job, std::make_shared<Demand>(pending->demand)));
    pending->forecast(job.id(), start ? std::max(start, queueing.begin) : start, nullptr);
}

void Intake::start_or_wait(const std::shared_ptr<Pending>& pending, Status job) {
    Entry entry = unstored_entry(job, std::make_shared<Demand>(pending->demand));
    entry.nice = pending->submission.request.queueing.nice;
    const auto declined = [this, pending](LaunchPapers& papers, const Reason& reason) {
        pending->submission = std::move(papers.submission);
        pending->client = std::move(papers.client);
        wait(pending, reason.text);
    };
    core_.raise(jobs::StartNow{std::move(entry),
                               std::make_shared<LaunchPapers>(LaunchPapers{
                                   std::move(pending->submission), std::nullopt, std::move(job),
                                   std::move(pending->client), pending->accepted, declined})});
}

void Intake::wait(const std::shared_ptr<Pending>& pending, const std::string& waits_for) {
    if (pending->submission.request.immediate) {
        const Error error(ErrorKind::Busy, ErrorCode::WouldWait,
                          "cannot start at once: it would wait for " + waits_for);
        return pending->accepted({}, &error);
    }
    services_.users.with_present_name(
        pending->submission.uid,
        [pending, go_on = then(pending, &Intake::enqueue)](const std::string& name) {
            pending->user = name;
            go_on();
        });
}

void Intake::enqueue(const std::shared_ptr<Pending>& pending) {
    const Submission& submission = pending->submission;
    disk_.require_usable();
    const Queue::Load load = core_.queue().load_of(submission.uid);
    if (pending->most_waiting && load.jobs >= *pending->most_waiting)
        fail(ErrorKind::LimitExceeded, ErrorCode::UserLimit,
             "you have {} in the queue, which is the most (MaxWaitingJobsPerUser=); an array "
             "counts as one",
             count_of(static_cast<size_t>(load.jobs), "job"));
    const Partition& partition = services_.config.partition_of(pending->demand.partition);
    if (const auto most = partition.limits.max_waiting_jobs;
        most && partition.limits.keys.contains("MaxWaitingJobsPerUser") &&
        core_.queue().jobs_in(submission.uid, partition, services_.config) >= *most)
        fail(ErrorKind::LimitExceeded, ErrorCode::UserLimit,
             "you have {} in the partition {}, which is the most (MaxWaitingJobsPerUser=)",
             count_of(static_cast<size_t>(*most), "job"), partition.name);
    core_.queue().require_room_on_disk(submission.uid);
    if (core_.queue().entries().size() >= most_queued_jobs)
        fail(ErrorKind::LimitExceeded, "the queue has {} jobs, which is the most",
             most_queued_jobs);

    const auto arrival = QueueDisk::arrival_of(submission);
    Entry entry = describe_entry(describe_job({}, submission, pending->demand.time_limit),
                                 submission, static_cast<bool>(pending->client));
    entry.demand = std::make_shared<Demand>(pending->demand);
    core_.queue().require_room_for_terms(entry.uid, std::ssize(entry.dependency.terms));
    const Id job = entry.id = running_.take_id();
    if (!pending->user.empty())
        entry.user = std::make_shared<std::string>(pending->user);
    entry.size = static_cast<int>(arrival->request.size());
    if (pending->client)
        clients_.add(job, entry.uid, std::move(pending->client));
    core_.raise(jobs::Arrive{
        std::move(entry), arrival,
        [job, accepted = pending->accepted](const Error* error) { accepted(job.step(0), error); }});
}

void Intake::rejoin(const Id& job, Fd client) {
    const Entry* entry = core_.queue().find(job);
    if (!entry || !entry->stored() || entry->kind == Entry::Kind::Batch ||
        entry->stage() == life::Stage::Arriving)
        fail(ErrorKind::NotFound, "{} does not wait in the queue", job.title());
    clients_.add(job, entry->uid, std::move(client));
    core_.raise(jobs::ClientBack{job});
}

} // namespace corral
