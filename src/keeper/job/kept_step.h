// The job keeper's hold on one step: briefs its keeper, and ends the step if that keeper dies.
#pragma once

#include "base/channel.h"
#include "cgroup/purge.h"
#include "keeper/job/step_process.h"
#include "keeper/process/reaper.h"
#include "protocol/messages.h"

namespace corral {

class KeptStep {
public:
    struct Handlers {
        EventLoop::Callback progressed;
        EventLoop::Callback commands_ended;
        /// Nothing of the step is left. It may destroy this object.
        std::function<void(message::Ended)> ended;
    };

    /// Sends the brief. The step must have its marker.
    KeptStep(EventLoop& loop, Reaper& reaper, const Paths& paths, StepProcess keeper,
             const message::Brief& brief, Fd client, Handlers handlers);
    KeptStep(const KeptStep&) = delete;
    KeptStep& operator=(const KeptStep&) = delete;

    Status status;
    /// Whether it has had the go-ahead.
    bool released = false;

    void send(Letter letter) { keeper_->send(std::move(letter)); }
    /// The client waits for this to close, so holding it longer holds the client.
    Fd take_client() { return std::move(client_); }
    /// Call it after each round of exits.
    void settle();

private:
    void on_letter(const Letter& letter);
    void on_silence();
    message::Ended write_lost_record();
    void report(message::Ended ended);

    EventLoop& loop_;
    Reaper& reaper_;
    const Paths& paths_;
    Usec unkillable_timeout_;
    std::string scope_;
    Fd client_;
    Handlers handlers_;
    std::optional<Channel> keeper_;
    bool silent_ = false;
    std::optional<int> keeper_status_;

    // Only for a step whose keeper died.
    std::optional<Cgroup> tasks_;
    std::optional<Purge> purge_;
    Usage last_usage_;
    Watch unkillable_;
};

} // namespace corral
