// Takes the queue's jobs through their life: turns what happens into the events of jobs/life.h,
// and performs its actions.
#pragma once

#include "corrald/store/queue_disk.h"
#include "corrald/keepers/running_jobs.h"
#include "corrald/users/user_directory.h"
#include "corrald/users/user_sessions.h"
#include "corrald/sockets/waiting_clients.h"
#include "scheduler/scheduler.h"

namespace corral {

class QueueObserver {
public:
    virtual ~QueueObserver() = default;
    /// It has begun to wait, for the first time or again.
    virtual void queued(const Entry& entry) = 0;
    /// It will not run again. `closed` is its record if no keeper wrote that.
    virtual void left_queue(const Entry& entry, const Record* closed) = 0;
};

class StoredJobs {
public:
    StoredJobs(const JobServices& services, FaultLog& faults, Queue& queue, QueueDisk& disk,
               RunningJobs& running, UserDirectory& users, UserSessions& sessions,
               QueueObserver& observer);

    /// Goes on with each job where an earlier daemon left it. Call it after
    /// RunningJobs::adopt_all().
    void recover();

    /// `accepted` is called once the job is on the disk.
    void arrive(Entry entry, QueueChanges::Arrival arrival, Fd client, Acceptance accepted);
    /// A waiting job's client has a new socket.
    void rejoin(const Id& job, Fd client);
    /// Starts a waiting job, or the next element of an array.
    void start(const Id& job, const Holding& share);
    /// Gives a waiting job a keeper to wait in, which can take steps. Calls back after the attempt.
    void hand_to_keeper(const Id& job, EventLoop::Callback then);
    void cancel(const Id& job, const Ending& ending);
    void requeue(const Id& job, const Ending& ending);

    void on_written(const Id& job, const Error* error);
    void on_kept(const Status& job);
    void on_over(const Id& job);
    /// Ends what Queue::take_finished() names.
    void close_finished();
    /// Decides the dependencies on that job, unless it is still alive.
    void look_up_fate(const Id& job);
    /// Tells the clients that have not heard it why their job waits.
    void tell_clients(const std::function<Reason(const Entry&)>& reason_of);

    /// What the jobs hold that are on their way to a keeper.
    const std::map<Id, Holding>& claims() const { return claims_; }
    const WaitingClients& clients() const { return clients_; }
    /// For some seconds after the daemon's start: whether jobs that wait would lose their place to
    /// later ones, only because their clients are not back yet.
    bool awaits_clients() const { return clients_grace_ && !clients_.all_connected(); }
    /// Why nothing is to be started for a moment, if there is a reason.
    const std::string& pause() const { return pause_; }

private:
    /// What some actions need beside the entry.
    struct Detail {
        const Error* error = nullptr;
        const Record* record = nullptr;
        Submission* submission = nullptr;
    };
    void happen(const Id& job, life::Event event, const Detail& detail);
    void perform(const Entry& entry, life::Action action, const Detail& detail);
    void begin_waiting(const Entry& entry);
    void prepare_user(const Entry& entry);
    void load(const Id& job);
    bool is_claimed(const Id& job) const;
    void hold_back(const Id& job, const std::string& cause);
    void launch(const Entry& entry, Submission submission);
    void on_failed_launch(const Id& job, const Error& error);
    void end_for(const Entry& entry, life::Event event, const Ending& ending);
    void end_run(const Entry& entry);
    void clear(const Id& job);
    void write_record(const Entry& entry);
    void file(const Record& record, bool with_step);
    void post_records();
    void remove(const Entry& entry, const Record* last);
    void conclude(const Id& job, const std::optional<Record>& last);
    void on_client_left(const Id& job, std::optional<int> signal);
    void on_client_detached(const Id& job);
    void release_joiners(const Id& job);
    void retry(EventLoop::Callback work);

    const JobServices& services_;
    FaultLog& faults_;
    Queue& queue_;
    QueueDisk& disk_;
    RunningJobs& running_;
    UserDirectory& users_;
    UserSessions& sessions_;
    QueueObserver& observer_;
    WaitingClients clients_;

    std::map<Id, Acceptance> arriving_;
    std::map<Id, Holding> claims_;
    std::multimap<Id, EventLoop::Callback> joiners_;
    /// The jobs whose client is to be told why they wait, and whether it may then go.
    std::map<Id, bool> untold_;
    std::vector<Record> unfiled_;
    Watch filing_;
    std::vector<EventLoop::Callback> retries_;
    Watch retry_timer_;
    Watch clients_grace_;
    std::string pause_;
    Watch pause_timer_;
};

} // namespace corral
