// Runs the commands that a sweep's feeder orders: each in a cgroup of its own below tasks/, with
// its own limits and record.
#pragma once

#include "cgroup/purge.h"
#include "cgroup/usage.h"
#include "job/index_set.h"
#include "keeper/countdown.h"
#include "keeper/gpu_probe.h"
#include "keeper/process/reaper.h"
#include "keeper/process/spawn.h"
#include "keeper/step/command_sync.h"
#include "keeper/step/environment.h"
#include "keeper/step/packet_watch.h"
#include "keeper/step/slot_book.h"
#include "keeper/step/step_brief.h"
#include "protocol/stream_plan.h"
#include "protocol/sweep.h"
#include "spool/command_log.h"

#include <deque>

namespace corral {

class Sweep {
public:
    struct Handlers {
        /// Commands have started or ended. The spool has the records of those that have ended.
        EventLoop::Callback spooled;
        /// A command cannot be killed, and the node has been drained for this reason.
        std::function<void(std::string)> stuck;
        std::function<void(Cause)> failed;
    };

    Sweep(EventLoop& loop, Reaper& reaper, const StepBrief& brief, const message::Go& go,
          const Cgroup& tasks, Handlers handlers);

    /// Before the feeder starts. `from_client` is the client's stdin, stdout and stderr, or fewer.
    void greet_feeder(const StreamPlan& plan, const std::vector<Fd>& from_client);
    /// The feeder's end of the socket; once.
    Fd take_feeders_socket() { return std::move(feeders_socket_); }
    void signal(const message::Signal& signal);
    void use_slots(const message::UseSlots& order);
    void throttle(int most);
    void set_paused(bool paused);
    void discount(Usec frozen);
    /// It is not tried again.
    void end_command(int index, const Cause& cause);
    void describe(Progress& progress) const;
    /// Starts no more. The commands that end from now on have ended for this cause.
    void stop(const Cause& cause);
    /// After stop(), once no process is left. Says in the step's record how its commands ended.
    void finish(Record& step);

private:
    /// One try of a command.
    struct Attempt {
        explicit Attempt(Cgroup own) : cgroup(std::move(own)) {}

        Cgroup cgroup;
        pid_t pid = 0;
        std::optional<Exit> exit;
        std::optional<Cause> cause;
        std::optional<Countdown> countdown;
        std::optional<GpuProbe> gpus;
        std::optional<Purge> purge;
        std::optional<CgroupWatch> memory_events;
        std::optional<CgroupWatch> population;
        Watch grace;
        Watch unkillable;
    };
    struct Command {
        sweep::Order order;
        std::vector<Fd> output;
        Record record;
        std::unique_ptr<Attempt> attempt = {}; ///< None once it waits for its receipt.
    };

    void on_order(Packet packet);
    void start_waiting();
    void begin(size_t slot, Command command);
    void on_slots_changed();
    void on_receipt(const sweep::Receipt& receipt);
    std::optional<size_t> slot_of(int index) const;
    void start(size_t slot);
    void stop_command(Command& command, Cause cause);
    void kill_command(Command& command);
    void settle(size_t slot);
    void purge(size_t slot);
    void measure(Command& command);
    void remove_spent_cgroups();
    void conclude(size_t slot);
    void answer(const sweep::Result& result);
    void file(size_t slot);
    void spool(const std::function<void()>& write);
    void plan_rotation();
    void rotate();
    void send_results();

    EventLoop& loop_;
    Reaper& reaper_;
    const StepBrief& brief_;
    const message::Go& go_;
    const Cgroup& tasks_;
    Handlers handlers_;
    Spawner spawner_;
    CommandLog log_;
    CommandSync sync_;
    SiblingsUsage usage_;
    Environment environment_;
    std::vector<std::string> shell_;
    Fd null_ = open_null();
    Fd feeders_socket_;
    std::optional<PacketWatch> feeder_;
    Fd results_socket_;
    std::deque<Packet> results_;
    Watch room_;
    Watch rotation_;
    Watch failure_;
    std::vector<std::unique_ptr<Command>> slots_;
    SlotBook book_;
    std::vector<std::string> spent_cgroups_;
    /// The orders for which no slot is open.
    std::deque<Command> waiting_;
    /// The feeder has had a signal that makes it order no more.
    bool is_interrupted_ = false;
    bool has_greeted_ = false;
    Tally tally_;
    IndexSet first_failed_;
    bool paused_ = false;
    std::optional<Cause> stopped_;
};

} // namespace corral
