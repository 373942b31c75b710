// All that the core asks of the daemon. Effects are performed in their order.
#pragma once

#include "job/wait.h"
#include "jobs/events.h"
#include "protocol/commands.h"

namespace corral::jobs {

/// One item of the stream that mail, the bus, watchers and the journal follow.
struct News {
    enum class Kind {
        Submitted,  ///< To the queue.
        Queued,     ///< It has begun to wait, for the first time or again.
        Controlled, ///< `by` has done `deed` to it.
        Doomed,     ///< Its dependency can never be met.
        Dropped,    ///< Elements of this array will never start.
        Progressed, ///< From its keeper, with `status`. It may be a step.
        Ended,      ///< From its keeper, with `state`. It may be a step.
        RunEnded,   ///< With `record`. Not for a job that has no row and wants no mail.
        Closed,     ///< It has ended with no keeper, and `record` is the daemon's.
        Left,       ///< It is out of the queue for good.
    };

    Kind kind;
    Id id;
    uid_t uid = 0;
    std::optional<Id> element_of = {};
    std::shared_ptr<const Record> record = {};
    const Status* status = nullptr;
    State state = State::Completed;
    const char* deed = "";
    uid_t by = 0;
};

/// Write these together, after all earlier ones, and raise Saved.
struct Save {
    int64_t serial = 0;
    std::vector<Entry> rows = {};
    std::vector<Id> removed = {};
    /// The batch jobs among those, which may yet be requeued.
    std::vector<Entry> ended = {};
    std::vector<std::pair<Id, Papers>> arrivals = {};
    std::optional<RecentUse> use = {};
    /// All that there are.
    std::optional<std::vector<Reservation>> reservations = {};
};

/// Look its user up and read its request. Raise Loaded or NotLoaded.
struct Load {
    Id job;
};

/// Give it a keeper. Without a grant, it is to wait there.
struct Launch {
    Id job;
    std::shared_ptr<const Grant> grant;
    Papers papers;
};

/// The answer to StartNow, if the job would have to wait.
struct Decline {
    Papers papers;
    Reason reason;
};

/// For a job that waits in its keeper, or whose memory limit has grown.
struct Admit {
    Id job;
    std::shared_ptr<const Grant> grant;
};

/// For a keeper, however far behind that is.
struct Tell {
    message::Command command;
};

/// A user's command for a keeper. If it cannot be sent, that is added to `refused`, if it is set.
struct Send {
    message::Command command;
    uid_t by = 0;
    Target target = {};
    std::shared_ptr<std::vector<Refused>> refused = {};
};

/// Raise Over, unless it has a keeper.
struct Inquire {
    Id job;
};

/// Raise Recorded, unless it has a keeper.
struct FindRecord {
    Id job;
};

/// Raise Cleared once the units and spool files of its last run are gone.
struct Clear {
    Id job;
};

/// Put its closing_record() in the history, and raise Filed.
struct WriteRecord {
    Id job;
    uid_t uid;
};

/// Raise ClientBack or ClientLeft.
struct AwaitClient {
    Id job;
    uid_t uid;
};

struct Reply {
    Answer answer;
    std::optional<Error> error = {};
};

/// For the journal: what has become of a reservation.
struct Notice {
    std::string text;
};

/// The scheduler has made a pass.
struct Planned {};

using Effect = std::variant<News, Save, Load, Launch, Decline, Admit, Tell, Send, Inquire,
                            FindRecord, Clear, WriteRecord, AwaitClient, Reply, Notice, Planned>;

} // namespace corral::jobs
