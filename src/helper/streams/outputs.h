// All the places that a step's output goes to, and how each task's stream gets there.
#pragma once

#include "helper/streams/files.h"
#include "helper/streams/journal_sink.h"
#include "helper/streams/output_relay.h"

#include <list>
#include <set>

namespace corral {

class Outputs {
public:
    /// This process's stdout and stderr are the client's.
    Outputs(EventLoop& loop, const StreamPlan& plan, const StreamFiles& files,
            std::function<void(const std::string&)> failed);

    /// The rank's stdout and stderr.
    std::pair<Fd, Fd> connect(size_t rank);
    /// Whether there is anything to relay, or a log to end.
    bool needed() const { return !relays_.empty(); }
    void add_follower(Fd socket) { followers_.add(std::move(socket)); }
    /// For the log, if there is one.
    void remark(const std::string& text);
    /// No task is left: passes on the rest, adds the remarks to the logs, and calls back.
    void finish(std::vector<std::string> remarks, EventLoop::Callback done);

private:
    /// Where one stream leads: to a relay, or else straight to a descriptor.
    struct Route {
        OutputRelay* relay = nullptr;
        int fd = -1;
    };

    Route route(size_t rank, int stream);
    Route route_to_journal(int stream);
    OutputRelay& relay_to(int fd, const std::string& name);
    OutputRelay& add_relay(std::unique_ptr<Sink> sink, const std::string& name);
    void finish_if_idle();
    void finish_now();

    EventLoop& loop_;
    const StreamPlan& plan_;
    const StreamFiles& files_;
    std::function<void(const std::string&)> failed_;
    bool relays_client_ = plan_.followable || plan_.options.label || plan_.shares_output();
    Followers followers_;
    Fd null_ = open_null();
    std::optional<StepJournal> journal_;
    std::list<OutputRelay> relays_;
    /// Two names, or the client's stdout and stderr, may lead to one file.
    std::map<std::pair<dev_t, ino_t>, OutputRelay*> by_file_;
    /// Those that take stderr and are not the client's, who has the remarks from the keeper.
    std::set<OutputRelay*> logs_;

    std::vector<std::string> remarks_;
    EventLoop::Callback done_;
    Watch last_call_;
};

} // namespace corral
