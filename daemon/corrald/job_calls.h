// The calls about one job or step, which the Manager, Job and Step interfaces all offer.
#pragma once

#include "actions.h"
#include "corrald/node.h"
#include "corrald/sockets/watchers.h"
#include "corrald/view.h"

#include <list>

namespace corral {

class JobCalls {
public:
    using Done = bus::Answerable<>;
    using Json = bus::Answerable<std::string>;

    JobCalls(EventLoop& loop, Node& node)
        : node_(node), watchers_(loop), reader_(loop), journal_reader_(loop) {}

    using JsonReply = std::function<void(const std::string&)>;
    void list(const bus::Call& call, const Value& options, const JsonReply& reply);
    void get_status(const Json& call, const Id& id);
    void get_script(const bus::Answerable<std::vector<uint8_t>>& call, const Id& id);
    void wait(const Json& call, const Id& id);
    void watch(const bus::Answerable<sdbus::UnixFd>& call, Occasion occasion,
               const std::string& id);
    void query_history(const bus::Call& call, const Value& options,
                       const std::function<void(const HistoryPage&)>& reply);
    void get_event_log(const Json& call, const Id& id);

    void cancel(const Done& call, const Id& id);
    void cancel_many(const Done& call, const std::vector<std::string>& ids);
    void hold(const Done& call, const Id& id);
    void release(const Done& call, const Id& id);
    void requeue(const Done& call, const Id& id);
    void requeue_held(const Done& call, const Id& id);
    void suspend(const Done& call, const Id& id) { send(call, message::Suspend{id, true}); }
    void resume(const Done& call, const Id& id) { send(call, message::Suspend{id, false}); }
    void signal(const Done& call, const message::Signal& signal);
    void update(const Done& call, const Id& id, const Value& options);
    void attach(const bus::Answerable<sdbus::UnixFd>& call, const Id& id);
    void rejoin(const bus::Answerable<sdbus::UnixFd>& call, const Id& id);

    // These answer those who wait for it.
    void on_changed(const Id& id);
    void on_ended(const Id& id);
    void on_idle();

private:
    /// Does the deed for the job's owner or whoever has that right, and replies once it is stored.
    void control(const Done& call, const Id& id, std::function<void()> deed,
                 const bus::Action& right = action::manage_jobs);
    void authorize_update(const Done& call, const Id& id, const Changes& changes);
    void reply_when_stored(const Done& call, const Id& id);
    void require_right_to_wait(const bus::Call& call, const Id& id, std::function<void()> then);
    void send(const Done& call, const message::Command& command);
    void reply_unstarted(const Json& call, const Id& element);
    void reply_if_allowed(const Json& call, const Record& record);
    void reply_record(const Json& call, const Id& id);
    /// `to_others` is the caller's access to jobs that are not their own.
    void reply_views(const bus::Call& call, std::function<std::vector<Shown>()> select,
                     Access to_others, Verbosity verbosity, const JsonReply& reply);
    /// Runs work that is slow enough to need rationing between users.
    void in_turn(FairQueue& queue, const bus::Call& call,
                 std::function<void(FairQueue::Turn)> work);

    Node& node_;
    std::map<uid_t, std::list<std::pair<Id, Json>>> waiting_;
    Watchers watchers_;
    FairQueue hievent_log_turns_{2, 2048};
    FairQueue view_turns_{1, 64};
    FairQueue event_log_turns_{1, 64};
    Worker reader_;
    Worker journal_reader_;
};

/// Answers the call with the failure of work on another thread, if there was one; else runs `then`.
void complete(const bus::Call& call, const std::exception_ptr& failure,
              const std::function<void()>& then);

} // namespace corral
