// The node: its configuration, its jobs, and the queue of those that wait.
#pragma once

#include "node/drain_switch.h"
#include "node/id_counter.h"
#include "node/job.h"
#include "node/submission.h"

namespace corral {

class NodeObserver : public JobObserver {
public:
    /// After each pass of admission: the counts of jobs, or the drain, may have changed.
    virtual void node_changed() = 0;
};

class Node {
public:
    Node(EventLoop& loop, Mode mode, systemd::Manager& systemd, NodeObserver& observer);

    /// Takes over what an earlier daemon left, and calls back once the keepers have answered.
    void recover(EventLoop::Callback recovered);
    /// Swaps in a whole new configuration, or throws and keeps the old one.
    void reload();

    /// A job of this user's may follow, once polkit has answered.
    void expect(uid_t uid);
    /// The submission has been validated. `client` is the keeper's end of a socket to the client,
    /// if there is one.
    void submit(Submission submission, Fd client, Acceptance accepted);
    /// Throws if there is no such job or step, or it is in no state for that.
    void control(message::Command command, uid_t by, Fd attachment = {});
    void set_drain(std::optional<Drain> drain, Worker::Completion stored);

    const Status* find(const Id& id) const;
    /// Each job, followed by its steps.
    std::vector<const Status*> statuses() const;
    std::vector<const Status*> jobs() const;
    /// Throws NotFound.
    const Job& job(const Id& id) const;
    /// Whether it is alive, or may be: its keeper has not answered yet.
    bool may_be_alive(const Id& id) const;

    /// The blank job that is ready for the next request, if there is one.
    std::optional<Id> spare() const {
        return spare_ && !spare_->over() ? std::optional(spare_->id()) : std::nullopt;
    }
    /// No job holds anything.
    bool idle() const;

    const NodeConfig& config() const { return config_; }
    const Machine& machine() const { return machine_; }
    const std::optional<Drain>& drain() const { return drain_.state(); }
    const FaultLog& faults() const { return faults_; }
    Archivist& archivist() { return archivist_; }

private:
    void start_job(Submission submission, Fd client, Acceptance accepted);
    std::shared_ptr<Job> take_spare();
    void renew_spare();
    void require_room(uid_t uid) const;
    void reconsider(const Id& job);
    JobAdmission admit_jobs();
    Verdict consider(JobAdmission& admission, const Status& job) const;
    void confine_logins();
    void finish_recovery();

    EventLoop& loop_;
    Mode mode_;
    Paths paths_;
    systemd::Manager& systemd_;
    NodeObserver& observer_;
    FaultLog faults_;
    NodeConfig config_;
    /// Why no job is taken: the daemon has yet to see a configuration that it could read.
    std::string config_error_;
    Machine machine_;
    Archivist archivist_;
    IdCounter ids_;
    DrainSwitch drain_;
    JobServices services_;
    std::map<Id, std::shared_ptr<Job>> jobs_;
    std::shared_ptr<Job> spare_;
    Watch spare_timer_;
    Watch next_pass_;
    EventLoop::Callback recovered_;
    Watch recovery_deadline_;
    std::optional<CpuSet> logins_confined_to_;
};

} // namespace corral
