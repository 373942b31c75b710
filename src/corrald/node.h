// The node: owns its configuration and all its parts, and leads news from each to the others.
#pragma once

#include "corrald/job_control.h"
#include "corrald/mail/mailer.h"
#include "corrald/sockets/listener.h"
#include "corrald/units/logins.h"

namespace corral {

class NodeObserver : public JobObserver, public QueueObserver {
public:
    /// After each pass of the scheduler: the counts of jobs, or the drain, may have changed.
    virtual void node_changed() = 0;
};

class Node {
public:
    Node(EventLoop& loop, Mode mode, systemd::Manager& systemd, NodeObserver& observer);

    /// Takes over what an earlier daemon left, and calls back once the keepers have answered.
    void recover(EventLoop::Callback recovered);
    /// Swaps in a whole new configuration, or throws and keeps the old one.
    void reload();

    /// Gives it the group, priorities and limits of the process that asks. Throws if that has gone.
    void inherit(Submission& submission, pid_t caller);
    /// As Intake::submit().
    void submit(Submission submission, Fd client, Acceptance accepted);
    void set_drain(std::optional<Drain> drain, Worker::Completion stored);
    void plan_drain(const Drain& drain, Worker::Completion stored);
    /// Calls back once what has been done to that job would survive a power loss.
    void when_stored(const Id& id, Worker::Completion stored);

    /// The owner of what runs or waits under that id. Throws NotFound.
    uid_t owner(const Id& id) const;
    /// Whether it has yet to end, or may have: its keeper has not answered yet.
    bool may_be_alive(const Id& id) const;
    bool recovering() const { return static_cast<bool>(recovered_); }
    /// No job holds anything.
    bool idle() const;

    const NodeConfig& config() const { return config_; }
    const Machine& machine() const { return machine_; }
    const DrainSwitch& drain() const { return drain_; }
    const FaultLog& faults() const { return faults_; }
    const Queue& queue() const { return queue_; }
    const StoredJobs& stored() const { return stored_; }
    const RunningJobs& running() const { return running_; }
    RunningJobs& running() { return running_; }
    HistoryWriter& history() { return history_; }
    UserDirectory& users() { return users_; }
    Dispatcher& dispatcher() { return dispatcher_; }
    Intake& intake() { return intake_; }
    Mailer& mailer() { return mailer_; }
    JobControl& control() { return control_; }

private:
    Dispatcher::Parts parts();
    int64_t highest_job();
    void put_config_in_force();
    void follow_hardware();
    void report_gpus();
    void after_pass();
    void review_sessions();
    void finish_recovery();
    void open_sockets();

    EventLoop& loop_;
    Mode mode_;
    Paths paths_;
    NodeObserver& observer_;
    FaultLog faults_;
    NodeConfig config_;
    /// Why no job is taken: the daemon has yet to see a configuration that it could read.
    std::string config_error_;
    Machine machine_;
    Logins logins_;
    HistoryWriter history_;
    DrainSwitch drain_;
    UserDirectory users_;
    UserSessions sessions_;
    Queue queue_;
    Mailer mailer_;
    QueueDisk disk_;
    JobServices services_;
    RunningJobs running_;
    StoredJobs stored_;
    Dispatcher dispatcher_;
    Intake intake_;
    JobControl control_;
    std::optional<Listener> slurms_socket_;
    std::optional<Listener> users_socket_;
    EventLoop::Callback recovered_;
    Watch recovery_deadline_;
    Watch hardware_timer_;
};

} // namespace corral
