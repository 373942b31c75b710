// All that can happen to the node's jobs.
#pragma once

#include "job/reservation.h"
#include "jobs/changes.h"
#include "jobs/entry.h"
#include "protocol/control.h"
#include "scheduler/recent_use.h"

#include <any>
#include <variant>

namespace corral::jobs {

struct Instant {
    Usec wall{};
    Usec monotonic{};
};

/// A job's script, environment and sockets. The core only carries it from an event to an effect.
using Papers = std::any;

// From users.

/// A job that gets no row, if it is its turn now. Launch or Decline follows at once.
struct StartNow {
    Entry entry;
    Papers papers;
};

/// A job for the queue. It is answered once it is on the disk.
struct Arrive {
    Entry entry;
    Papers papers;
    Answer answer;
};

/// What a requeue names of a batch job, or of an array, and has ended.
struct Revival {
    Target target;
    /// The job or the array, as it left the queue; or as it is, if it is still there.
    Entry origin;
    IndexSet indices = {};
    /// The last runs of those of them that had a job.
    std::vector<PastRun> elements = {};
};

/// A command. It is answered once all that it did is on the disk, with an error only if that fails.
struct Control {
    Verb verb = Verb::Cancel;
    std::vector<Target> targets;
    uid_t by = 0;
    /// The caller may do this to other users' jobs.
    bool as_admin = false;
    SignalOptions signal = {};
    Changes changes = {};
    RequeueOptions requeue = {};
    std::vector<Revival> revivals = {};
    /// The new time limit may exceed MaxTimeSec=.
    bool lifts_time = false;
    std::shared_ptr<std::vector<Refused>> refused = std::make_shared<std::vector<Refused>>();
    Answer answer = {};
};

/// A step is for a job that waits. It is answered once the job has a keeper, or will get none.
struct Join {
    Id job;
    Answer answer;
};

/// Each is answered once it is on the disk.
struct Reserve {
    ReserveOptions options;
    uid_t by = 0;
    /// It is set to what has been booked.
    std::shared_ptr<Reservation> result = std::make_shared<Reservation>();
    Answer answer = {};
};

struct Unreserve {
    std::string name;
    uid_t by = 0;
    Answer answer = {};
};

// From the client of a job that waits.

struct ClientBack {
    Id job;
};

struct ClientLeft {
    Id job;
    Ending ending;
};

/// Its job is to run without it. It is answered once that is on the disk.
struct ClientDetached {
    Id job;
    Answer answer;
};

// From keepers.

/// How a job stands in its keeper, whether this daemon launched it or an earlier one.
struct Kept {
    Status status;
};

/// The node could not start it. Over follows.
struct LaunchFailed {
    Id job;
    std::string message;
};

/// Of a job without a memory limit, or near one that grows.
struct MemoryUsed {
    Id job;
    Bytes amount;
};

/// With a time, its GPUs may be taken back. Without one, they no longer may.
struct GpusIdle {
    Id job;
    std::optional<Usec> since;
};

/// From the sweep that is the job's first step, and has that grant.
struct SlotsUsed {
    Id job;
    Grant step;
    SlotUse use;
};

/// It has no keeper, and no process.
struct Over {
    Id job;
};

// Answers to effects.

/// Every Save up to that one is on the disk; or with an error, is not yet.
struct Saved {
    int64_t serial;
    std::optional<Error> error = {};
};

struct Loaded {
    Id job;
    /// The name that its uid has now.
    std::string user;
    Papers papers;
};

/// It waits again; and with a reason, is held.
struct NotLoaded {
    Id job;
    std::string hold_because = {};
};

/// The latest record of a job, if it has one.
struct Recorded {
    Id job;
    std::optional<Record> last;
};

struct Cleared {
    Id job;
};

struct Filed {
    Record record;
};

// At the daemon's start, in this order.

/// A row of the queue. An array comes before its elements.
struct Restored {
    Entry entry;
};

/// A run that has a marker or a record. The rows may be older than that, as from a backup.
struct Ran {
    Id job;
    int restarts = 0;
    std::optional<Id> element_of = {};
    /// The record, if it is that of an array.
    std::shared_ptr<const Record> array = {};
};

struct Resume {
    RecentUse use;
    std::vector<Reservation> reservations = {};
};

// From the daemon's loop.

/// Some of NodeFacts may have changed.
struct NodeChanged {};
/// Time for a slice of whatever is under way.
struct Work {};
/// Time for a pass of the scheduler, if one is due.
struct Schedule {};

using Event = std::variant<StartNow, Arrive, Control, Join, Reserve, Unreserve, ClientBack,
                           ClientLeft, ClientDetached, Kept, LaunchFailed, MemoryUsed, GpusIdle,
                           SlotsUsed, Over, Saved, Loaded, NotLoaded, Recorded, Cleared, Filed,
                           Restored, Ran, Resume, NodeChanged, Work, Schedule>;

} // namespace corral::jobs
