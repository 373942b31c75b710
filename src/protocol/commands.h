// What can be asked of a job or step that has a keeper: one message for each command.
#pragma once

#include "base/channel.h"
#include "job/amendments.h"
#include "job/status.h"

#include <variant>

namespace corral::message {

/// Ends it in the name of a user, whom the keeper looks up.
struct Cancel {
    static constexpr const char* type = "cancel";
    Id id;
    uid_t by = 0;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("cancelled_by", self.by);
    }
};

struct End {
    static constexpr const char* type = "end";
    Id id;
    Cause cause;
    /// The job has had its --signal, which stands for SIGTERM.
    bool warned = false;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("end", self.cause);
        visit("warned", self.warned);
    }
};

/// With a job's id, a step keeper knows that the job's other steps get it too.
struct Signal {
    static constexpr const char* type = "signal";
    Id id;
    int number = 0;
    bool warning = false;     ///< It is that of --signal.
    bool script_only = false; ///< For each task itself, and not for its process group.
    std::optional<std::string> by = {};

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("by", self.by);
        visit("signal", self.number);
        visit("warning", self.warning);
        visit("script_only", self.script_only);
    }
};

struct Suspend {
    static constexpr const char* type = "suspend";
    Id id;
    bool suspended = true; ///< False resumes it.
    std::optional<Suspender> by = {};

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("suspend", self.suspended);
        visit("by", self.by);
    }
};

/// Carries a socket for the step's terminal, or for a copy of its output.
struct Attach {
    static constexpr const char* type = "attach-viewer";
    Id id;
    /// Which of the two the caller expects. Only the daemon looks at it.
    bool follows = false;

    static void fields(auto& self, auto&& visit) { visit("id", self.id); }
};

/// Says what it waits for, which the keeper passes on to the client.
struct Explain {
    static constexpr const char* type = "explain";
    Id id;
    std::string reason;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("waits_for", self.reason);
    }
};

/// Changes what its record says.
struct Update {
    static constexpr const char* type = "update";
    Id id;
    std::optional<Usec> time_limit = {}; ///< 0 is unlimited.
    std::optional<std::string> name = {};
    std::optional<std::string> user = {}; ///< From the job keeper, once it has looked it up.
    Amendments amendments = {};
    std::optional<int> throttle = {}; ///< For a sweep. 0 is all its slots.

    void apply(Record& record) const;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("time_limit", self.time_limit);
        visit("name", self.name);
        visit("user", self.user);
        Amendments::fields(self.amendments, visit);
        visit("throttle", self.throttle);
    }
};

/// Has a job make way for others, or go on.
struct StandAside {
    static constexpr const char* type = "stand-aside";
    Id id;
    int serial = 0;
    bool frozen = true;
    /// It is to keep no more memory than that, and has so long to get there.
    std::optional<Bytes> goal = {};
    Usec within = {};

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("serial", self.serial);
        visit("frozen", self.frozen);
        visit("goal", self.goal);
        visit("within", self.within);
    }
};

/// For a sweep. See SlotUse.
struct UseSlots {
    static constexpr const char* type = "use-slots";
    Id id;
    int serial = 0;
    int most = 0;
    std::vector<int> reopened = {};

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("serial", self.serial);
        visit("most", self.most);
        visit("reopened", self.reopened);
    }
};

/// Words for the job's owner, shown at once in its terminals and its log.
struct Alert {
    static constexpr const char* type = "alert";
    Id id;
    std::string text;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("text", self.text);
    }
};

/// One of the job's processes has been seen in another unit.
struct Recapture {
    static constexpr const char* type = "recapture";
    Id id;

    static void fields(auto& self, auto&& visit) { visit("id", self.id); }
};

using Command = std::variant<Cancel, End, Signal, Suspend, Attach, Explain, Update, StandAside,
                             UseSlots, Alert, Recapture>;

const Id& target_of(const Command& command);

/// Nothing if the message is something else.
std::optional<Command> read_command(const Message& message);
Message write_command(const Command& command, Fd attachment = {});

} // namespace corral::message
