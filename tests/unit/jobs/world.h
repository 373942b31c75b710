// What surrounds the real core, as plain data: a disk, keepers, a history and a user directory.
// It decides nothing. It performs effects late and in any order, and checks what the core asks.
#pragma once

#include "jobs/jobs.h"
#include "machines.h"

#include <random>

namespace corral {

struct Submitted {
    uid_t uid = 1000;
    int cpus = 1;
    std::optional<Usec> time_limit = {};
    std::string dependency = {};
    std::string array = {};
    std::string name = "job";
    bool held = false;
    Usec begin{};
    bool kill_on_invalid = false;
    std::optional<bool> requeue = {};
    Entry::Kind kind = Entry::Kind::Batch;
    std::string partition = {};
    int gpus = 0;
    int64_t reservation = 0;
};

class World : jobs::NodeFacts {
public:
    World();

    // Each of these leaves what follows from it undone, until settle() or step().
    Id submit(const Submitted& job);
    /// Nothing if it is declined.
    std::optional<Id> run_now(const Submitted& job);
    void command(jobs::Control control);
    /// Its keeper writes its record.
    void finish(Id job, int exit_code = 0);
    void finish(Id job, const Cause& cause);
    void raise(jobs::Event event);
    /// The daemon dies, and another starts.
    void restart();
    void pass_time(Usec span);

    /// Does one of the things that are due. False if there is none.
    bool step();
    void settle();
    /// Gives the command, settles, and returns the messages of what was refused.
    std::string order(Verb verb, const std::string& targets, uid_t by = 1000, Changes changes = {});

    const Queue& queue() const { return core_->queue(); }
    /// "running", or what it waits for. It takes ids of elements.
    std::string standing(const std::string& id);
    Reason reason_of(const Entry& entry) { return core_->reason_of(entry, {}, now); }
    /// The labels of the jobs that run, like "1_3 7".
    std::string running() const;
    Id job_of(const std::string& id) const { return queue().resolve(Id::parse(id)); }
    const Record& last_record(const Id& job) const { return history.at(job).rbegin()->second; }

    jobs::Instant now{1000h, 1000h};
    std::mt19937 random;
    Hardware machine{two_sockets(), {}};
    NodeConfig settings;
    jobs::Conditions state;
    /// A uid without a name is one that the directory lacks.
    std::map<uid_t, std::string> names{{0, "root"}, {1000, "ann"}, {1001, "bo"}, {1002, "cy"}};
    bool disk_is_full = false;
    bool launches_fail = false;

    std::map<Id, std::string> disk;
    std::vector<Reservation> reservations_on_disk;
    int64_t bytes_written = 0;
    std::map<Id, Status> keepers;
    /// By job, and then by run.
    std::map<Id, std::map<int, Record>> history;
    std::set<Id> acknowledged;
    /// The label and the number of each run that has begun.
    std::set<std::pair<std::string, int>> begun;
    std::vector<jobs::News> news;
    std::vector<Refused> refused;
    /// Of any one event.
    int64_t most_effort = 0;
    /// Called when a job has been given resources.
    std::function<void(const Entry&)> on_claim;

private:
    const Hardware& hardware() const override { return machine; }
    const NodeConfig& config() const override { return settings; }
    jobs::Conditions conditions() const override;
    const UserLimits* limits_of(uid_t /*uid*/) override { return &settings.limits; }
    std::vector<gid_t> groups_of(uid_t /*uid*/) override { return {}; }
    std::string objection_to(uid_t uid) override;
    Id take_id() override { return Id(++last_id_); }

    Entry entry_for(const Submitted& job);
    Record describe(const Entry& entry) const;
    void later(std::function<void()> work) { pending_.push_back(std::move(work)); }
    void report(const Id& job);
    void commit();
    void obey(const message::Command& command);
    void perform(const jobs::Save& save);
    void perform(const jobs::Load& order);
    void perform(const jobs::Launch& order);
    void perform(const jobs::Admit& order);
    void perform(const jobs::FindRecord& order);
    void perform(const jobs::Clear& order);
    void perform(const jobs::WriteRecord& order);
    void take_resources(const Id& job, const Grant& grant);

    std::unique_ptr<jobs::Jobs> core_;
    int64_t last_id_ = 0;
    // These die with the daemon.
    std::vector<std::function<void()>> pending_;
    std::map<Id, std::string> unwritten_;
    std::optional<std::vector<Reservation>> unwritten_reservations_;
    std::optional<int64_t> unwritten_serial_;
    std::set<Id> unanswered_;
    std::set<uid_t> barred_;
    /// These do not: what keepers have been told.
    std::deque<message::Command> orders_;
};

} // namespace corral
