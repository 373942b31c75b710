// The node: owns its configuration and all its parts, and leads each effect of the core to its
// part.
#pragma once

#include "corrald/drain_switch.h"
#include "corrald/intake.h"
#include "corrald/keepers/gpu_watch.h"
#include "corrald/keepers/memory_watch.h"
#include "corrald/keepers/scope_watch.h"
#include "corrald/mail/mailer.h"
#include "corrald/slurm_node.h"
#include "corrald/sockets/listener.h"
#include "corrald/store/records.h"
#include "corrald/units/logins.h"

namespace corral {

class NodeObserver {
public:
    virtual ~NodeObserver() = default;
    virtual void on(const jobs::News& news) = 0;
    /// After each pass of the scheduler: the counts of jobs, or the drain, may have changed.
    virtual void node_changed() = 0;
};

class Node final : jobs::NodeFacts {
public:
    Node(EventLoop& loop, Mode mode, systemd::Manager& systemd, NodeObserver& observer);

    /// Takes over what an earlier daemon left, and calls back once the keepers have answered.
    void recover(EventLoop::Callback recovered);
    /// Swaps in a whole new configuration, or throws and keeps the old one.
    void reload();

    /// Gives it the group, priorities and limits of the process that asks. Throws if that has gone.
    void inherit(Submission& submission, pid_t caller);
    /// Before a new job is checked: CPUs or GPUs may have come or gone.
    void look_at_hardware();
    /// The same before a step of Slurm's is kept.
    void note_slurms_step(const slurm::Registration& step);
    void set_drain(std::optional<Drain> drain, Worker::Completion stored);
    void plan_drain(const Drain& drain, Worker::Completion stored);

    /// The owner of what runs or waits under that id.
    std::optional<uid_t> find_owner(const Id& id) const;
    /// The same, but it throws if there is none.
    uid_t owner(const Id& id) const;
    /// Whether it has yet to end, or may have: its keeper has not answered yet.
    bool may_be_alive(const Id& id) const;
    bool recovering() const { return static_cast<bool>(recovered_); }
    /// No job holds anything.
    bool idle() const;

    const NodeConfig& config() const override { return config_; }
    const Machine& machine() const { return machine_; }
    const DrainSwitch& drain() const { return drain_; }
    const GpuWatch& gpus() const { return gpus_; }
    const FaultLog& faults() const { return faults_; }
    const Queue& queue() const { return core_.queue(); }
    const RunningJobs& running() const { return running_; }
    RunningJobs& running() { return running_; }
    const NodeServices& services() const { return services_; }
    HistoryWriter& history() { return history_; }
    QueueDisk& disk() { return disk_; }
    UserDirectory& users() { return users_; }
    Core& core() { return core_; }
    Intake& intake() { return intake_; }
    Records& records() { return records_; }

private:
    // What the core asks.
    const Hardware& hardware() const override { return machine_.hardware(); }
    jobs::Conditions conditions() const override;
    const UserLimits* limits_of(uid_t uid) override { return users_.limits_of(uid); }
    std::vector<gid_t> groups_of(uid_t uid) override { return users_.groups_of(uid); }
    std::string objection_to(uid_t uid) override { return users_.objection_to(uid); }
    Id take_id() override { return running_.take_id(); }

    // What it does: node_effects.cpp.
    JobServices job_services();
    void perform(jobs::Effect& effect);
    void spread(const jobs::News& news);
    void log_news(const jobs::News& news) const;
    void after_pass();
    void review_sessions();

    void reconsider() { core_.raise(jobs::NodeChanged{}); }
    void put_config_in_force();
    void follow_hardware();
    void report_gpus();
    void await_boot();
    void finish_recovery();

    Paths paths_;
    NodeObserver& observer_;
    FaultLog faults_;
    NodeConfig config_;
    /// Why no job is taken: the daemon has yet to see a configuration that it could read.
    std::string config_error_;
    Machine machine_;
    Logins logins_;
    HistoryWriter history_;
    NodeServices services_;
    DrainSwitch drain_;
    UserDirectory users_;
    UserSessions sessions_;
    Core core_;
    Mailer mailer_;
    QueueDisk disk_;
    IdleKeepers idle_keepers_{services_};
    JobServices job_services_;
    RunningJobs running_;
    SlurmNode slurm_{services_, drain_, running_};
    WaitingClients clients_;
    Records records_;
    Launches launches_;
    MemoryWatch memory_;
    GpuWatch gpus_;
    std::optional<ScopeWatch> scopes_;
    Intake intake_;
    std::optional<Listener> slurms_socket_;
    EventLoop::Callback recovered_;
    Watch recovery_deadline_;
    Watch hardware_timer_;
    /// These two are set until the boot has finished.
    bus::Subscription boot_;
    Watch boot_deadline_;
};

} // namespace corral
