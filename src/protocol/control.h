// The bus's Control, one command for many jobs, steps and elements of arrays; and its Reserve.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"
#include "base/error_code.h"
#include "job/target.h"

#include <sys/types.h>

namespace corral {

enum class Verb { Cancel, Hold, Release, Requeue, RequeueHeld, Suspend, Resume, Signal, Update };

constexpr auto names_of(Verb) {
    return std::to_array<std::string_view>({"cancel", "hold", "release", "requeue", "requeue-held",
                                            "suspend", "resume", "signal", "update"});
}

inline constexpr size_t most_targets_a_call = 10'000;

/// The options of Verb::Signal. Those of Verb::Update are the bus's Update's.
struct SignalOptions {
    int number = 0;
    /// For each task itself, and not for its process group.
    bool process_only = false;

    static void fields(auto& self, auto&& visit) {
        visit("signal", self.number);
        visit("process_only", self.process_only);
    }
};

/// The options of Verb::Requeue and Verb::RequeueHeld.
struct RequeueOptions {
    /// The next run starts no sooner than so long from now.
    Usec delay{};
    /// It is for batch jobs and elements that have ended, too.
    bool ended = false;

    static void fields(auto& self, auto&& visit) {
        visit("delay_usec", self.delay);
        visit("ended", self.ended);
    }
};

/// The options of the bus's Reserve. With no amount, it books the whole node.
struct ReserveOptions {
    std::string name;
    std::optional<Usec> start;
    std::optional<Usec> end;
    std::optional<Usec> duration;
    std::optional<int> cpus;
    std::optional<int> gpus;
    std::optional<Bytes> memory;
    std::optional<std::string> licenses;
    std::optional<std::vector<uid_t>> users;
    std::optional<std::vector<gid_t>> groups;
    std::optional<Usec> lapse; ///< 0 is never.
    /// Even if jobs that run now may still do so then.
    bool force = false;
    /// The reservation is there already, and keeps what is not given.
    bool change = false;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("start_usec", self.start);
        visit("end_usec", self.end);
        visit("duration_usec", self.duration);
        visit("cpus", self.cpus);
        visit("gpus", self.gpus);
        visit("memory_bytes", self.memory);
        visit("licenses", self.licenses);
        visit("uids", self.users);
        visit("gids", self.groups);
        visit("lapse_usec", self.lapse);
        visit("force", self.force);
        visit("change", self.change);
    }
};

/// Control replies with a JSON array of these: one for each target that it could not act on.
struct Refused {
    Target target;
    ErrorKind kind = ErrorKind::Failed;
    ErrorCode code = ErrorCode::None;
    std::string message;

    Error error() const { return {kind, code, message}; }

    static void fields(auto& self, auto&& visit) {
        visit("id", self.target);
        visit("error", self.kind);
        visit("code", self.code);
        visit("message", self.message);
    }
};

} // namespace corral
