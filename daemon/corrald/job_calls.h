// The calls about one job or step, which the Manager, Job and Step interfaces all offer.
#pragma once

#include "corrald/actions.h"
#include "corrald/controls.h"
#include "corrald/listing.h"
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

    /// For the methods that name one job or step.
    void control(const Done& call, Verb verb, const Id& id, const Value& options = {});
    void control_many(const bus::Call& call, Verb verb, const std::vector<std::string>& targets,
                      const Value& options, ControlReply reply);
    void attach(const bus::Answerable<sdbus::UnixFd>& call, const Id& id);
    void rejoin(const bus::Answerable<sdbus::UnixFd>& call, const Id& id);

    // These answer those who wait for it.
    void on_changed(const jobs::News& news);
    void on_ended(const jobs::News& news);
    void on_idle();

private:
    void require_right_to_wait(const bus::Call& call, const Id& id, std::function<void()> then);
    void reply_unstarted(const Json& call, const Id& element);
    void reply_if_allowed(const Json& call, const Record& record);
    void reply_record(const Json& call, const Id& id);
    /// The JSON of some jobs, which a thread writes while the next are picked.
    struct Views {
        bus::Call call;
        /// Gives nothing once there are no more.
        std::function<std::optional<std::vector<Shown>>()> select;
        /// The caller's access to jobs that are not their own.
        Access to_others;
        Verbosity verbosity;
        JsonReply reply;
        std::string json = {};
        FairQueue::Turn turn = {};
    };
    void reply_views(Views views);
    void add_views(const std::shared_ptr<Views>& views);
    /// Runs work that is slow enough to need rationing between users.
    void in_turn(FairQueue& queue, const bus::Call& call,
                 std::function<void(FairQueue::Turn)> work);

    Node& node_;
    std::map<uid_t, std::list<std::pair<Id, Json>>> waiting_;
    Watchers watchers_;
    FairQueue history_turns_{2, 2048};
    FairQueue view_turns_{1, 64};
    FairQueue event_log_turns_{1, 64};
    Worker reader_;
    Worker journal_reader_;
};

/// Answers the call with the failure of work on another thread, if there was one; else runs `then`.
void complete(const bus::Call& call, const std::exception_ptr& failure,
              const std::function<void()>& then);

} // namespace corral
