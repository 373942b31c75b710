#include "corrald/keepers/running_jobs.h"

#include "base/error_code.h"
#include "base/overloaded.h"
#include "job/events.h"
#include "job/signal_names.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace corral {
namespace {

// A step is a unit and a process, even while it waits; a waiting client is a descriptor.
constexpr size_t most_steps_per_user = 4096;
constexpr size_t most_steps = 16384;

void refuse_if_slurms(const Status& job) {
    if (job.is_slurms())
        fail(ErrorKind::Unsupported, "{} is Slurm's {}: use srun, scancel or scontrol on it",
             job.id().title(), job.record.label());
}

/// It removes the sockets of arrays' keepers that have no element, since none will get another.
std::vector<Id> jobs_with_sockets(const Paths& paths) {
    namespace fs = std::filesystem;
    const Directory folder = Directory::create(paths.keeper_sockets(), 0700);
    std::vector<Id> jobs;
    std::set<std::string> others;
    std::set<std::string> linked;
    for (const std::string& name : folder.list()) {
        std::error_code absent;
        if (const auto id = Id::try_parse(name)) {
            jobs.push_back(*id);
            linked.insert(fs::read_symlink(folder.path_of(name), absent));
        } else if (fs::is_socket(folder.path_of(name), absent)) {
            others.insert(name);
        }
    }
    for (const std::string& name : others)
        if (!linked.contains(name))
            folder.remove(name);
    return jobs;
}

} // namespace

std::string describe(const message::Command& command) {
    return std::visit(
        Overloaded{
            [](const message::Signal& signal) { return "sent " + signal_name(signal.number); },
            [](const message::Suspend& order) -> std::string {
                return order.suspended ? "suspended" : "resumed";
            },
            [](const message::Cancel&) -> std::string { return "cancelled"; },
            [](const message::Attach&) -> std::string { return "attached to"; },
            [](const auto&) -> std::string { return "updated"; },
        },
        command);
}

void log_control(const Id& id, uid_t owner, std::string_view deed, uid_t by) {
    Record record;
    record.id = id;
    record.uid = owner;
    event::about(record, event::controlled, format("{} {} by uid {}", record.id.title(), deed, by))
        .field("CORRAL_CALLER_UID", std::to_string(by))
        .send();
}

void log_submission(const Record& job) {
    event::about(job, event::submitted,
                 format("{} ({}) submitted by uid {}",
                        job.slurm_job_id ? job.title() : job.id.title(), job.name, job.uid))
        .send();
}

void RunningJobs::adopt_all(int64_t highest_queued) {
    std::vector<Id> found = services_.history.spooled();
    std::ranges::copy(jobs_with_sockets(services_.paths), std::back_inserter(found));
    int64_t highest = highest_queued;
    for (const Id& id : found)
        highest = std::max(highest, id.job_number());
    services_.history.look_into(
        [&](History& history) { highest = std::max(highest, history.highest_job()); });
    ids_.emplace(services_.paths.state + "/next-job", highest, [this](Fd file) {
        services_.history.on_disk_thread(
            [shared = std::make_shared<Fd>(std::move(file))] { fsync(shared->get()); },
            [](const std::exception_ptr&) {});
    });
    for (const Id& id : found)
        if (auto& job = jobs_[id.job()]; !job)
            (job = std::make_shared<Job>(services_, id.job()))
                ->adopt(services_.history.marked(id.job()));
}

void RunningJobs::launch(const std::shared_ptr<Job>& job, const Status& status,
                         Submission submission, std::optional<Identity> owner, Fd client,
                         Acceptance accepted) {
    message::Setup setup{status, services_.config.policy, submission.request.warning,
                         services_.machine.cgroup_root(),
                         describe_step(status.id().step(0), std::move(submission), status)};
    setup.from_queue = owner.has_value();
    setup.owner = std::move(owner);
    if (status.is_slurms())
        setup.policy.prolog = setup.policy.epilog = ""; // Slurm runs its own.
    else
        setup.job.progress.yielding.emplace();
    job->launch(std::move(setup), std::move(client), std::move(accepted));
    jobs_[status.id()] = job;
}

void RunningJobs::start_next(const Status& job, Submission submission, Fd client,
                             Acceptance accepted) {
    const auto started = job.is_slurms() && !spare()
                             ? std::make_shared<Job>(services_, ids_->take_regardless())
                             : take_spare();
    renew_spare();
    launch(started, job, std::move(submission), std::nullopt, std::move(client),
           std::move(accepted));
    log_submission(job.record);
}

Id RunningJobs::take_id() {
    if (const auto spare = std::exchange(spare_, nullptr))
        spare->discard();
    spare_timer_.reset();
    return ids_->take();
}

void RunningJobs::start_stored(const Status& job, Submission submission, const Identity& owner,
                               Fd client, Acceptance accepted) {
    launch(std::make_shared<Job>(services_, job.id()), job, std::move(submission), owner,
           std::move(client), std::move(accepted));
}

void RunningJobs::add_step(Submission submission, Fd client, Acceptance accepted) {
    const Job& joined = job(submission.request.job.value());
    refuse_if_slurms(joined.status());
    jobs_.at(joined.id())
        ->add_step(describe_step(joined.next_step_id(), std::move(submission), joined.status()),
                   std::move(client), std::move(accepted));
}

void RunningJobs::keep_slurms(Submission step, Fd plugin, Acceptance accepted) {
    for (const auto& [id, job] : jobs_) {
        const Status& status = job->status();
        if (job->known() && status.record.slurm_job_id == step.slurm->job_id &&
            status.record.uid == step.uid && status.progress.phase != Phase::Completing)
            return job->add_step(describe_step(job->next_step_id(), std::move(step), status),
                                 std::move(plugin), std::move(accepted));
    }
    const Status job = describe_job(next_id(), step, std::nullopt);
    start_next(job, std::move(step), std::move(plugin), std::move(accepted));
}

void RunningJobs::require_room(uid_t uid, size_t own, size_t all) const {
    for (const auto& [id, job] : jobs_) {
        all += job->step_count();
        own += job->status().record.uid == uid ? job->step_count() : 0;
    }
    if (own >= most_steps_per_user || all >= most_steps)
        fail(ErrorKind::LimitExceeded,
             "too many steps are running or waiting (at most {} a user, and {} in all)",
             most_steps_per_user, most_steps);
}

std::optional<Id> RunningJobs::spare() const {
    return spare_ && !spare_->over() ? std::optional(spare_->id()) : std::nullopt;
}

void RunningJobs::expect(uid_t uid) {
    if (spare())
        spare_->expect(uid);
}

/// The spare, or else a job that has nothing yet but the next id.
std::shared_ptr<Job> RunningJobs::take_spare() {
    return spare() ? std::exchange(spare_, nullptr)
                   : std::make_shared<Job>(services_, ids_->take());
}

void RunningJobs::renew_spare() {
    spare_timer_ = services_.loop.after(spare_delay, [this] {
        try {
            if (spare())
                return;
            const auto job = take_spare();
            job->prepare(services_.config.policy);
            spare_ = job;
        } catch (const Error&) { // The next launch will meet the same fault, and report it.
        }
    });
}

void RunningJobs::renew_spare_if_stale() {
    if (!spare_ || to_value(spare_->policy()) == to_value(services_.config.policy))
        return;
    std::exchange(spare_, nullptr)->discard();
    renew_spare();
}

void RunningJobs::send(message::Command command, uid_t by, Fd attachment) {
    refuse_if_slurms(job(message::target_of(command)).status());
    auto* const attach = std::get_if<message::Attach>(&command);
    if (attach && !attach->id.is_step())
        attach->id = attach->id.step(0);
    if (auto* signal = std::get_if<message::Signal>(&command))
        signal->by = services_.users.name_of(by);
    if (auto* update = std::get_if<message::Update>(&command); update && update->id.is_leader())
        update->id = update->id.job();
    const Id id = message::target_of(command);
    const Status* status = find(id);
    if (!status)
        fail(ErrorKind::NotFound, ErrorCode::NoSuchJob, "{} is not running", id.title());
    if (const auto* update = std::get_if<message::Update>(&command);
        update && update->throttle && !status->resources.sweep)
        fail_invalid("only a whole array, or a sweep, can be throttled");
    if (id.is_command() && !std::holds_alternative<message::Cancel>(command))
        fail_invalid("a sweep's command can be cancelled, but not {} alone", describe(command));
    const Phase phase = status->progress.phase;
    const bool suspends = std::holds_alternative<message::Suspend>(command);
    if ((attach || suspends || std::holds_alternative<message::Signal>(command)) &&
        (!status->grant || (suspends && phase == Phase::Completing)))
        fail(ErrorKind::Busy, status->grant ? ErrorCode::Ending : ErrorCode::Pending,
             "{} is {}, so it cannot be {}", id.title(), name_of(phase), describe(command));
    if (attach && attach->follows && !status->followable)
        fail_invalid("{} is no step of srun's (follow its output with \"corral logs -f {}\")",
                     id.title(), id);
    if (attach && !attach->follows && !status->pty)
        fail_invalid("{} has no terminal (follow its output with \"corral logs -f {}\")",
                     id.title(), id);
    jobs_.at(id.job())->send(command, std::move(attachment));
    log_control(status->id(), status->record.uid,
                (id.is_command() ? format("had command {} ", id.command_number()) : "") +
                    describe(command),
                by);
}

Job* RunningJobs::find_job(const Id& id) const {
    const auto found = jobs_.find(id.job());
    return found == jobs_.end() ? nullptr : found->second.get();
}

Error RunningJobs::why_absent(const Id& id) const {
    if (!find_job(id))
        return {ErrorKind::NotFound, ErrorCode::NoSuchJob,
                format("{} is not running (see \"corral list\")", id.job().title())};
    return {ErrorKind::Busy,
            format("the keeper of {} does not answer (see \"systemctl status {}\")",
                   id.job().title(), find_job(id)->keeper_unit())};
}

const Job& RunningJobs::job(const Id& id) const {
    const Job* found = find_job(id);
    if (!found || !found->known())
        throw why_absent(id);
    return *found;
}

const Status* RunningJobs::find(const Id& id) const {
    const auto found = jobs_.find(id.job());
    if (found == jobs_.end() || !found->second->known())
        return nullptr;
    return id.is_step() ? found->second->find_step(id) : &found->second->status();
}

} // namespace corral
