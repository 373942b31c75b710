// The calls about one job or step, which the Manager, Job and Step interfaces all offer.
#pragma once

#include "corrald/actions.h"
#include "corrald/calls/readings.h"
#include "corrald/controls.h"
#include "corrald/sockets/watchers.h"

#include <list>

namespace corral {

class JobCalls {
public:
    using Done = bus::Answerable<>;
    using Json = bus::Answerable<std::string>;

    JobCalls(EventLoop& loop, Node& node, Readings& readings)
        : node_(node), readings_(readings), watchers_(loop), journal_reader_(loop) {}

    using JsonReply = std::function<void(const std::string&)>;
    void list(const bus::Call& call, const Value& options, const JsonReply& reply);
    void get_status(const Json& call, const Id& id);
    using Script = bus::Answerable<std::vector<uint8_t>>;
    void get_script(const Script& call, const Id& id);
    void wait(const Json& call, const Id& id);
    void watch(const bus::Answerable<sdbus::UnixFd>& call, Occasion occasion,
               const std::string& id);
    void query_history(const bus::Call& call, const Value& options,
                       const std::function<void(const HistoryPage&)>& reply);
    void get_event_log(const Json& call, const Id& id);
    void read_output(const bus::Answerable<std::string, std::string>& call, const Id& step,
                     const std::string& cursor);

    /// For the methods that name one job or step.
    void control(const Done& call, Verb verb, const Id& id, const Value& options = {});
    void control_many(const bus::Call& call, Verb verb, const std::vector<std::string>& targets,
                      const Value& options, ControlReply reply);
    void attach(const bus::Answerable<sdbus::UnixFd>& call, const Id& id) {
        connect(call, id, false);
    }
    void follow(const bus::Answerable<sdbus::UnixFd>& call, const Id& id) {
        connect(call, id, true);
    }
    void rejoin(const bus::Answerable<sdbus::UnixFd>& call, const Id& id);

    // These answer those who wait for it.
    void on_changed(const jobs::News& news);
    void on_ended(const jobs::News& news);
    void on_idle();

private:
    void require_right_to_wait(const bus::Call& call, const Id& id, std::function<void()> then);
    void reply_unstarted(const Json& call, const Id& element);
    void reply_if_allowed(const Json& call, const Record& record);
    void connect(const bus::Answerable<sdbus::UnixFd>& call, const Id& id, bool follows);
    void reply_script(const Script& call, const Id& job, uid_t owner);
    void reply_record(const Json& call, const Id& id);

    Node& node_;
    Readings& readings_;
    std::map<uid_t, std::list<std::pair<Id, Json>>> waiting_;
    Watchers watchers_;
    /// One at a time, since each is gathered whole.
    FairQueue list_turns_{1, 64};
    FairQueue journal_turns_{1, 64};
    Worker journal_reader_;
};

} // namespace corral
