#include "node/node.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "job/events.h"
#include "job/signal_names.h"
#include "node/units.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

// Each one, even while it waits, is a unit and a process.
constexpr size_t most_steps_per_user = 4096;
constexpr size_t most_steps = 16384;

int64_t highest_job(Archivist& archivist) {
    const std::vector<Id> spooled = archivist.spooled();
    return std::max(archivist.highest_job(), spooled.empty() ? 0 : spooled.back().job_number());
}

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

void refuse_if_slurms(const Status& job) {
    if (job.is_slurms())
        fail(ErrorKind::Unsupported, "{} is Slurm's {}: use srun, scancel or scontrol on it",
             job.id().title(), job.record.label());
}

/// Whatever was exported, a corral command within the job must find this daemon.
void lead_back_to_session(std::vector<std::string>& environment) {
    for (const std::string& variable :
         {std::string("CORRAL_SESSION=1"),
          "XDG_RUNTIME_DIR=" + environment_or("XDG_RUNTIME_DIR", "")}) {
        std::erase_if(environment, [&](const std::string& old) {
            return cut(old, '=').first == cut(variable, '=').first;
        });
        environment.push_back(variable);
    }
}

} // namespace

Node::Node(EventLoop& loop, Mode mode, systemd::Manager& systemd, NodeObserver& observer)
    : loop_(loop), mode_(mode), paths_(mode), systemd_(systemd), observer_(observer),
      faults_(event::fault), machine_(cgroup_mount() + systemd.cgroup_of_slice("corral.slice")),
      archivist_(loop, paths_, faults_),
      ids_(paths_.state + "/next-job", highest_job(archivist_),
           [this](Fd file) {
               archivist_.on_disk_thread(
                   [shared = std::make_shared<Fd>(std::move(file))] { fsync(shared->get()); },
                   [](const std::exception_ptr&) {});
           }),
      drain_(paths_, archivist_, systemd, faults_),
      services_{loop,       mode,     paths_,   systemd,
                archivist_, machine_, observer, [this](const Id& job) { reconsider(job); }} {}

void Node::recover(EventLoop::Callback recovered) {
    try {
        config_ = NodeConfig::load(paths_.config, mode_);
        archivist_.set_max_age(config_.history_max_age);
        confine_logins();
    } catch (const Error& error) {
        // Running jobs can still be watched and cancelled, and users are told what is wrong.
        config_error_ = error.what();
        faults_.report("the configuration", "no job will be taken: " + config_error_);
    }

    std::vector<Id> found = archivist_.spooled();
    for (const std::string& name : Directory::create(paths_.keeper_sockets(), 0700).list())
        if (const auto id = Id::try_parse(name))
            found.push_back(*id);
    for (const Id& id : found)
        if (auto& job = jobs_[id.job()]; !job)
            (job = std::make_shared<Job>(services_, id.job()))->adopt();

    recovered_ = std::move(recovered);
    recovery_deadline_ = loop_.after(3s, [this] { finish_recovery(); });
    reconsider({});
}

void Node::finish_recovery() {
    recovery_deadline_.reset();
    std::exchange(recovered_, {})();
}

void Node::reload() {
    try {
        config_ = NodeConfig::load(paths_.config, mode_);
    } catch (const Error& error) {
        const std::string message = format("keeping the old configuration: {}", error.what());
        JournalEntry(event::reload_failed, message).send();
        fail_invalid("{}", message);
    }
    config_error_.clear();
    if (spare_ && to_value(spare_->policy()) != to_value(config_.policy)) {
        std::exchange(spare_, nullptr)->discard();
        renew_spare();
    }
    faults_.clear("the configuration");
    JournalEntry(event::reloaded, "the configuration has been reloaded").send();
    archivist_.set_max_age(config_.history_max_age);
    if (machine_.refresh())
        logins_confined_to_.reset();
    confine_logins();
    reconsider({});
}

void Node::confine_logins() {
    const CpuSet wanted = config_.confine_logins ? config_.reserved_cpus : CpuSet();
    if (mode_ == Mode::Session || logins_confined_to_ == wanted)
        return;
    logins_confined_to_ = wanted;
    // Settings of user.slice are undone only if they are corral's own.
    const Directory runtime = Directory::create(paths_.runtime, 0755);
    if (!config_.confine_logins && !runtime.has("logins-confined"))
        return;
    if (config_.confine_logins)
        runtime.open("logins-confined", O_WRONLY | O_CREAT);
    else
        runtime.remove("logins-confined");
    const bool enforced = !config_.confine_logins || machine_.has_controller("cpuset");
    systemd_.change(
        units::logins(config_, machine_.hardware()), [this, enforced](const Error* error) {
            if (error || !enforced)
                faults_.report(
                    "ConfineLogins",
                    error ? error->what()
                          : "ConfineLogins= cannot confine CPUs without the cpuset controller");
            else
                faults_.clear("ConfineLogins");
        });
}

void Node::expect(uid_t uid) {
    if (spare())
        spare_->expect(uid);
}

void Node::submit(Submission submission, Fd client, Acceptance accepted) {
    require_room(submission.uid);
    if (submission.slurm)
        return start_job(std::move(submission), std::move(client), std::move(accepted));
    if (mode_ == Mode::Session)
        lead_back_to_session(submission.request.context.environment);
    const auto joins = submission.request.job;
    machine_.require_controllers(submission.request.resources, joins ? NodeConfig() : config_);
    if (!joins)
        return start_job(std::move(submission), std::move(client), std::move(accepted));

    refuse_if_slurms(job(*joins).status());
    const Id id = job(*joins).next_step_id();
    jobs_.at(*joins)->add_step(describe_step(id, std::move(submission), job(*joins).status()),
                               std::move(client), std::move(accepted));
}

void Node::require_room(uid_t uid) const {
    size_t all = 0;
    size_t own = 0;
    for (const auto& [id, job] : jobs_) {
        all += job->step_count();
        own += job->status().record.uid == uid ? job->step_count() : 0;
    }
    if (own >= most_steps_per_user || all >= most_steps)
        fail(ErrorKind::LimitExceeded,
             "too many steps are running or waiting (at most {} a user, and {} in all)",
             most_steps_per_user, most_steps);
}

void Node::start_job(Submission submission, Fd client, Acceptance accepted) {
    if (!config_error_.empty() && !submission.slurm)
        fail(ErrorKind::Failed, "this node takes no jobs until its configuration is mended: {}",
             config_error_);
    if (machine_.refresh()) {
        logins_confined_to_.reset();
        confine_logins();
    }
    Status status = describe_job(spare().value_or(ids_.peek()), submission, config_);
    Verdict verdict{status.grant};
    JobPolicy policy = config_.policy;
    if (status.is_slurms()) {
        policy.prolog = policy.epilog = ""; // Slurm runs its own.
    } else {
        JobAdmission admission = admit_jobs();
        verdict = consider(admission, status);
    }
    if (!verdict.grant && submission.request.immediate)
        fail(ErrorKind::Busy, "cannot start at once: it would wait for {}", verdict.waits_for);
    status.grant = verdict.grant;

    const Id id = status.id();
    const Warning warning = submission.request.warning;
    const auto started = take_spare();
    renew_spare();
    started->launch({status, policy, warning, machine_.cgroup_root(),
                     describe_step(id.step(0), std::move(submission), status)},
                    std::move(client), std::move(accepted));
    jobs_[id] = started;
    event::about(
        status.record, event::submitted,
        format("{} ({}) submitted by uid {}", id.title(), status.record.name, status.record.uid))
        .send();
    if (!verdict.grant)
        started->decide(verdict);
    observer_.node_changed();
}

/// The spare, or else a job that has nothing yet but the next id.
std::shared_ptr<Job> Node::take_spare() {
    return spare() ? std::exchange(spare_, nullptr) : std::make_shared<Job>(services_, ids_.take());
}

void Node::renew_spare() {
    spare_timer_ = loop_.after(spare_delay, [this] {
        try {
            if (spare())
                return;
            const auto job = take_spare();
            job->prepare(config_.policy);
            spare_ = job;
        } catch (const Error&) { // The next launch will meet the same fault, and report it.
        }
    });
}

void Node::reconsider(const Id& job) {
    if (const auto found = jobs_.find(job);
        found != jobs_.end() && found->second && found->second->over())
        jobs_.erase(found);
    if (next_pass_)
        return;
    next_pass_ = loop_.soon([this] {
        next_pass_.reset();
        admit_jobs();
        observer_.node_changed();
        if (recovered_ && std::all_of(jobs_.begin(), jobs_.end(),
                                      [](const auto& each) { return each.second->known(); }))
            finish_recovery();
    });
}

/// Grants what can be granted, and gives the state of the pass for one more job to join.
JobAdmission Node::admit_jobs() {
    drain_.refresh(config_);
    JobAdmission admission(machine_.hardware(), config_);
    for (const auto& [id, job] : jobs_) {
        if (!job->known())
            admission.block(format("news of {}, which may hold resources", id.title()));
        else if (job->status().grant && !job->status().is_slurms())
            admission.hold(job->status().record.uid, *job->status().grant);
    }
    for (const auto& [id, job] : jobs_) {
        const Status& status = job->status();
        if (!job->known() || status.grant || status.progress.phase != Phase::Pending ||
            !config_error_.empty())
            continue;
        try {
            job->decide(consider(admission, status));
        } catch (const Error& error) {
            job->end(id, error.what()); // The hardware or the configuration has changed.
        }
    }
    return admission;
}

Verdict Node::consider(JobAdmission& admission, const Status& job) const {
    Verdict verdict = admission.consider(job);
    if (drain())
        return {{}, "the node, which is drained: " + drain()->reason};
    return verdict;
}

void Node::control(message::Command command, uid_t by, Fd attachment) {
    refuse_if_slurms(job(message::target_of(command)).status());
    auto* const attach = std::get_if<message::Attach>(&command);
    if (attach && !attach->id.is_step())
        attach->id = attach->id.step(0);
    if (auto* update = std::get_if<message::Update>(&command); update && update->id.is_leader())
        update->id = update->id.job();
    const Id id = message::target_of(command);
    const Status* status = find(id);
    if (!status)
        fail(ErrorKind::NotFound, "{} is not running", id.title());
    const Phase phase = status->progress.phase;
    const bool suspends = std::holds_alternative<message::Suspend>(command);
    if ((attach || suspends || std::holds_alternative<message::Signal>(command)) &&
        (!status->grant || (suspends && phase == Phase::Completing)))
        fail(ErrorKind::Busy, "{} is {}, so it cannot be {}", id.title(), name_of(phase),
             describe(command));
    if (attach && !status->pty)
        fail_invalid("{} has no terminal (follow its output with \"corral logs -f {}\")",
                     id.title(), id);
    jobs_.at(id.job())->send(command, std::move(attachment));
    event::about(status->record, event::controlled,
                 format("{} {} by uid {}", id.title(), describe(command), by))
        .field("CORRAL_CALLER_UID", std::to_string(by))
        .send();
}

void Node::set_drain(std::optional<Drain> drain, Worker::Completion stored) {
    drain_.set(std::move(drain), config_, std::move(stored));
    reconsider({});
}

const Job& Node::job(const Id& id) const {
    const auto found = jobs_.find(id.job());
    if (found == jobs_.end())
        fail(ErrorKind::NotFound, "{} is not running (see \"corral list\")", id.job().title());
    if (!found->second->known())
        fail(ErrorKind::Busy, "the keeper of {} does not answer (see \"systemctl status {}\")",
             id.job().title(), id.keeper_unit());
    return *found->second;
}

const Status* Node::find(const Id& id) const {
    const auto found = jobs_.find(id.job());
    if (found == jobs_.end() || !found->second->known())
        return nullptr;
    return id.is_step() ? found->second->find_step(id) : &found->second->status();
}

bool Node::may_be_alive(const Id& id) const {
    const auto found = jobs_.find(id.job());
    return find(id) || (found != jobs_.end() && !found->second->known());
}

bool Node::idle() const {
    return std::all_of(jobs_.begin(), jobs_.end(), [](const auto& each) {
        return each.second->known() && !each.second->status().grant;
    });
}

std::vector<const Status*> Node::jobs() const {
    std::vector<const Status*> all;
    for (const auto& [id, job] : jobs_)
        if (job->known())
            all.push_back(&job->status());
    return all;
}

std::vector<const Status*> Node::statuses() const {
    std::vector<const Status*> all;
    for (const Status* status : jobs()) {
        all.push_back(status);
        for (const Status* step : job(status->id()).steps())
            all.push_back(step);
    }
    return all;
}

} // namespace corral
