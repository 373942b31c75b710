#include "corrald/node.h"

#include "base/text.h"
#include "corrald/sockets/step_sockets.h"
#include "corrald/users/caller.h"
#include "gpus/inventory.h"
#include "job/events.h"

#include <algorithm>

namespace corral {

Node::Node(EventLoop& loop, Mode mode, systemd::Manager& systemd, NodeObserver& observer)
    : loop_(loop), mode_(mode), paths_(mode), observer_(observer), faults_(event::fault),
      machine_(cgroup_mount() + systemd.cgroup_of_slice("corral.slice")),
      logins_(paths_, machine_, systemd, faults_), history_(loop, paths_, faults_),
      drain_(paths_, history_, systemd, faults_),
      users_(loop, config_, [this] { dispatcher_.reconsider(); }),
      sessions_(loop, mode, paths_, systemd, faults_),
      mailer_(loop, mode, config_, queue_, systemd, faults_),
      disk_(loop, paths_, faults_, queue_,
            [this](const Id& job, const Error* error) { stored_.on_written(job, error); }),
      services_{loop,
                mode,
                paths_,
                systemd,
                history_,
                machine_,
                observer,
                users_,
                [this] { dispatcher_.reconsider(); },
                [this](const Status& job) { stored_.on_kept(job); },
                [this](const Id& job) {
                    running_.drop(job);
                    stored_.on_over(job);
                    dispatcher_.reconsider();
                },
                [this](const Record& job) { mailer_.on_concluded(job); }},
      running_(services_, config_, highest_job()),
      stored_(services_, faults_, queue_, disk_, running_, users_, sessions_, observer),
      dispatcher_(parts(), [this] { after_pass(); }), intake_(parts(), dispatcher_, history_, mode),
      control_(parts(), dispatcher_) {}

Dispatcher::Parts Node::parts() {
    return {loop_,  config_, config_error_, machine_, drain_,
            users_, queue_,  disk_,         running_, stored_};
}

int64_t Node::highest_job() {
    const std::vector<Id> spooled = history_.spooled();
    return std::max({history_.highest_job(), spooled.empty() ? 0 : spooled.back().job_number(),
                     queue_.entries().empty() ? 0 : queue_.entries().rbegin()->first.job_number()});
}

void Node::recover(EventLoop::Callback recovered) {
    try {
        config_ = NodeConfig::load(paths_.config, mode_);
        put_config_in_force();
    } catch (const Error& error) {
        // Running jobs can still be watched and cancelled, and users are told what is wrong.
        config_error_ = error.what();
        faults_.report("the configuration", "no job will be taken: " + config_error_);
    }
    hardware_timer_ = loop_.every(10s, [this] {
        if (config_error_.empty())
            follow_hardware();
    });
    recovered_ = std::move(recovered);
    running_.adopt_all();
    stored_.recover();
    recovery_deadline_ = loop_.after(3s, [this] { finish_recovery(); });
    dispatcher_.reconsider();
}

void Node::review_sessions() {
    std::set<uid_t> present;
    for (const auto& [id, job] : running_.all()) {
        const Status& status = job->status();
        if (!job->known())
            return; // It may be anyone's.
        present.insert(status.record.uid);
        // Slurm's jobs open none, but the end of one would take their files too.
        if (status.grant && !status.is_slurms())
            sessions_.open(status.record.uid);
    }
    for (const auto& [id, claim] : stored_.claims())
        present.insert(claim.uid);
    sessions_.keep_only(
        [&](uid_t uid) { return present.contains(uid) || queue_.load_of(uid).jobs > 0; });
}

void Node::after_pass() {
    review_sessions();
    observer_.node_changed();
    if (recovered_ &&
        std::ranges::all_of(running_.all(), [](const auto& each) { return each.second->known(); }))
        finish_recovery();
}

void Node::finish_recovery() {
    recovery_deadline_.reset();
    if (mode_ == Mode::System)
        open_sockets();
    std::exchange(recovered_, {})();
}

/// Only once it is known which jobs have a keeper already.
void Node::open_sockets() {
    try {
        slurms_socket_.emplace(loop_, socket_for_slurm(*this, paths_));
        users_socket_.emplace(loop_, socket_for_users(*this, paths_));
    } catch (const Error& error) {
        faults_.report("the steps' sockets", error.what()); // Steps still come over the bus.
    }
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
    faults_.clear("the configuration");
    JournalEntry(event::reloaded, "the configuration has been reloaded").send();
    put_config_in_force();
    running_.renew_spare_if_stale();
    dispatcher_.reconsider();
}

void Node::put_config_in_force() {
    if (config_.warning)
        faults_.report("a setting", *config_.warning);
    else
        faults_.clear("a setting");
    users_.forget_limits();
    history_.set_max_age(config_.history_max_age);
    follow_hardware();
}

void Node::follow_hardware() {
    const bool changed = machine_.refresh(config_.excluded_gpus);
    if (mode_ == Mode::System)
        logins_.confine(config_, changed);
    if (changed)
        dispatcher_.reconsider();
    report_gpus();
}

void Node::report_gpus() {
    std::vector<std::string> troubles;
    for (const std::string& name : machine_.unknown_gpus())
        troubles.push_back(format("ExcludeGPUs= names {}, which is no GPU here", name));
    for (const Gpu& gpu : machine_.hardware().withheld_gpus)
        if (gpu.withheld != excluded_by_setting)
            troubles.push_back(format("no job gets {}: {}", gpu.name, gpu.withheld.value_or("")));
    const std::string trouble = join(troubles, "; ");
    const auto known = faults_.active().find("GPUs");
    if (trouble.empty())
        faults_.clear("GPUs");
    else if (known == faults_.active().end() || known->second.message != trouble)
        faults_.report("GPUs", trouble);
}

void Node::inherit(Submission& submission, pid_t caller) {
    if (!inherit_from_caller(submission.request.context, submission.uid, caller))
        faults_.report("callers' limits",
                       "/proc hides users' processes from corrald, so their jobs get the node's "
                       "limits (give corrald.service the group of hidepid's gid= option, with "
                       "SupplementaryGroups=)");
}

void Node::submit(Submission submission, Fd client, Acceptance accepted) {
    if (!submission.request.job && config_error_.empty())
        follow_hardware();
    intake_.submit(std::move(submission), std::move(client), std::move(accepted));
}

void Node::set_drain(std::optional<Drain> drain, Worker::Completion stored) {
    drain_.set(std::move(drain), config_, std::move(stored));
    dispatcher_.reconsider();
}

void Node::plan_drain(const Drain& drain, Worker::Completion stored) {
    drain_.plan(drain, std::move(stored));
    dispatcher_.reconsider();
}

void Node::when_stored(const Id& id, Worker::Completion stored) {
    const Entry* entry = queue_.find(id.job());
    if (entry && entry->stored())
        disk_.flush(std::move(stored));
    else
        stored(nullptr);
}

uid_t Node::owner(const Id& given) const {
    const Id id = resolve(queue_, given);
    if (const Status* status = running_.find(id))
        return status->record.uid;
    const Entry* entry = queue_.find(id.job());
    return entry && entry->stored() ? entry->uid : running_.job(id).status().record.uid;
}

bool Node::may_be_alive(const Id& given) const {
    const Id id = resolve(queue_, given);
    if (const Job* job = running_.find_job(id))
        return !job->known() || running_.find(id);
    const Entry* entry = queue_.find(id.job());
    if (entry && entry->array && id.is_command() && id.step_number() == 0)
        return entry->array->waiting.has(id.command_number()) ||
               entry->array->unstarted.has(id.command_number());
    return entry && entry->stored() && (!id.is_step() || (id.is_leader() && !entry->array));
}

bool Node::idle() const {
    return stored_.claims().empty() && std::ranges::all_of(running_.all(), [](const auto& each) {
               return each.second->known() && !each.second->status().grant;
           });
}

} // namespace corral
