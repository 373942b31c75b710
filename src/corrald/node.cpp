#include "corrald/node.h"

#include "base/host.h"
#include "base/text.h"
#include "corrald/sockets/slurm_socket.h"
#include "corrald/users/caller.h"
#include "gpus/inventory.h"
#include "job/events.h"

#include <malloc.h>

#include <algorithm>

namespace corral {
namespace {

/// A boot may never finish, as when a unit hangs or waits for a job.
constexpr Usec longest_boot = 10min;

} // namespace

Node::Node(EventLoop& loop, Mode mode, systemd::Manager& systemd, NodeObserver& observer)
    : paths_(mode), observer_(observer), faults_(event::fault),
      machine_(cgroup_mount() + systemd.cgroup_of_slice("corral.slice")),
      logins_(paths_, machine_, systemd, faults_),
      history_(loop, paths_, faults_), services_{loop,    mode,     paths_, config_,
                                                 systemd, history_, faults_},
      drain_(paths_, history_, systemd, faults_),
      users_(services_, {[this] { reconsider(); },
                         [this](uid_t uid) { return queue().load_of(uid).jobs > 0; }}),
      sessions_(loop, mode, paths_, systemd, faults_),
      core_(
          loop, *this,
          {[this](jobs::Effect& effect) { perform(effect); }, [this] { drain_.refresh(config_); }}),
      mailer_(services_, queue()), disk_(services_, core_), job_services_(job_services()),
      running_(job_services_), clients_(services_, core_),
      records_(services_, core_, running_, users_,
               [this](const Record& job) { clients_.tell_end(job); }),
      launches_(job_services_, core_, running_, disk_, sessions_, clients_),
      memory_(loop, core_, machine_),
      gpus_(job_services_, core_, running_,
            [this](const Record& job) { mailer_.tell_of_idle_gpus(job); }),
      intake_(job_services_, *this, config_error_, core_, running_, disk_, clients_) {}

void Node::recover(EventLoop::Callback recovered) {
    recovered_ = std::move(recovered);
    // First what reads the history on this thread, before its own has been given any work.
    jobs::Resume stored = disk_.restore();
    records_.report_runs();
    const auto& entries = queue().entries();
    running_.adopt_all(entries.empty() ? 0 : entries.rbegin()->first.job_number());
    try {
        config_ = NodeConfig::load(paths_.config, services_.mode);
        put_config_in_force();
    } catch (const Error& error) {
        // Running jobs can still be watched and cancelled, and users are told what is wrong.
        config_error_ = error.what();
        faults_.report("the configuration", "no job will be taken: " + config_error_);
    }
    hardware_timer_ = services_.loop.every(10s, [this] { look_at_hardware(); });
    if (services_.mode == Mode::System) {
        await_boot();
        scopes_.emplace(services_.loop, running_);
    }
    core_.raise(std::move(stored));
    clients_.resume();
    for (const auto& [job, entry] : entries)
        users_.name_of(entry.uid); // So that it is known by the first listing.
    recovery_deadline_ = services_.loop.after(3s, [this] { finish_recovery(); });
}

void Node::await_boot() {
    const auto finished = [this] {
        boot_deadline_.reset();
        reconsider();
    };
    boot_ = services_.systemd.await_boot(finished);
    if (boot_)
        boot_deadline_ = services_.loop.after(longest_boot, finished);
}

jobs::Conditions Node::conditions() const {
    jobs::Conditions now;
    if (const auto& drain = drain_.state())
        now.closed = "the node, which is drained: " + drain->reason;
    else if (!config_error_.empty())
        now.closed = "the node's configuration to be mended";
    if (boot_deadline_)
        now.booting = "the node to finish booting";
    if (const auto& planned = drain_.planned())
        now.drains_at = planned->since;
    if (clients_.are_awaited())
        now.blocked_by = "waiting clients to find the new daemon";
    for (const auto& [id, job] : running_.all())
        if (!job->known())
            now.blocked_by = format("news of {}, which may hold resources", id.title());
    return now;
}

void Node::finish_recovery() {
    recovery_deadline_.reset();
    try {
        // Only now that it is known which jobs have a keeper already.
        if (services_.mode == Mode::System)
            slurms_socket_.emplace(services_.loop, socket_for_slurm(*this, paths_));
    } catch (const Error& error) {
        faults_.report("the socket for Slurm's steps", error.what());
    }
    malloc_trim(0); // Resuming a long queue takes nearly as much memory again as keeping it.
    std::exchange(recovered_, {})();
    mailer_.resume(); // Each mail asks the daemon about its job.
}

void Node::reload() {
    try {
        config_ = NodeConfig::load(paths_.config, services_.mode);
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
    reconsider();
}

void Node::put_config_in_force() {
    if (config_.warning)
        faults_.report("a setting", *config_.warning);
    else
        faults_.clear("a setting");
    users_.forget_limits();
    history_.set_max_age(config_.history_max_age);
    disk_.tidy();
    follow_hardware();
}

void Node::follow_hardware() {
    const bool changed = machine_.refresh(config_);
    if (services_.mode == Mode::System)
        logins_.confine(config_, changed);
    if (changed)
        reconsider();
    report_gpus();
    slurm_.on_gpus(machine_.hardware().withheld_gpus);
}

void Node::report_gpus() {
    std::vector<std::string> troubles;
    for (const std::string& name : machine_.unknown_gpus())
        troubles.push_back(format("ExcludeGPUs= names {}, which is no GPU here", name));
    for (const Gpu& gpu : machine_.hardware().withheld_gpus)
        if (gpu.withheld != excluded_by_setting)
            troubles.push_back(format("no job gets {}: {}", gpu.name, gpu.withheld.value_or("")));
    if (!machine_.hardware().denies_devices && machine_.hardware().every_gpu().size() > 1 &&
        !belongs_to_slurm())
        troubles.emplace_back("a job can have only all the GPUs or none, since systemd cannot "
                              "enforce DevicePolicy= here: that needs the system's manager, and a "
                              "kernel or container that lets it load BPF programs");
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

void Node::look_at_hardware() {
    if (config_error_.empty())
        follow_hardware();
}

void Node::note_slurms_step(const slurm::Registration& step) {
    slurm_.on_step(step);
    if (!step.gpus.empty())
        look_at_hardware();
}

void Node::set_drain(std::optional<Drain> drain, Worker::Completion stored) {
    drain_.set(std::move(drain), config_, std::move(stored));
    reconsider();
}

void Node::plan_drain(const Drain& drain, Worker::Completion stored) {
    drain_.plan(drain, std::move(stored));
    reconsider();
}

std::optional<uid_t> Node::find_owner(const Id& given) const {
    const Id id = queue().resolve(given);
    if (const Status* status = running_.find(id))
        return status->record.uid;
    if (const Entry* entry = queue().find(id.job()); entry && entry->stored())
        return entry->uid;
    const Status* job = running_.find(id.job());
    return job ? std::optional(job->record.uid) : std::nullopt;
}

uid_t Node::owner(const Id& id) const {
    if (const auto uid = find_owner(id))
        return *uid;
    throw running_.why_absent(id);
}

bool Node::may_be_alive(const Id& given) const {
    const Id id = queue().resolve(given);
    if (const Job* job = running_.find_job(id))
        return !job->known() || running_.find(id);
    const Entry* entry = queue().find(id.job());
    if (entry && entry->array && id.is_command() && id.step_number() == 0)
        return entry->array->waiting.has(id.command_number());
    return entry && entry->stored() && (!id.is_step() || (id.is_leader() && !entry->array));
}

bool Node::idle() const {
    return std::ranges::none_of(
               queue().runs(),
               [this](const Id& job) { return queue().find(job)->run->grant != nullptr; }) &&
           std::ranges::all_of(running_.all(), [](const auto& each) {
               return each.second->known() && !each.second->status().grant;
           });
}

} // namespace corral
