// What the daemon, the job keeper and the step keepers tell each other, and keepers tell clients.
//
// A keeper outlives upgrades of the daemon, so messages and their fields are only ever added.
#pragma once

#include "job/batch.h"
#include "job/config.h"
#include "job/status.h"
#include "protocol/commands.h"
#include "protocol/slurm.h"

namespace corral {

/// A user, as NSS describes them.
struct Identity {
    uid_t uid = static_cast<uid_t>(-1);
    gid_t gid = static_cast<gid_t>(-1);
    std::vector<gid_t> groups;
    std::string name;
    std::string home;
    std::string shell;

    static void fields(auto& self, auto&& visit) {
        visit("uid", self.uid);
        visit("gid", self.gid);
        visit("groups", self.groups);
        visit("name", self.name);
        visit("home", self.home);
        visit("shell", self.shell);
    }
};

namespace message {

// Downwards: from the daemon to the job keeper, which passes on what concerns a step.

/// Carries the client's socket, if the step has a client.
struct AddStep {
    static constexpr const char* type = "add-step";
    Status status;
    std::vector<std::string> command;
    Request request;
    /// Only for the first step of a batch job. The command is then the script's name and arguments.
    std::optional<Batch> batch = {};
    std::optional<slurm::Registration> slurm = {};

    static void fields(auto& self, auto&& visit) {
        visit("status", self.status);
        visit("command", self.command);
        visit("request", self.request);
        visit("batch", self.batch);
        visit("slurm", self.slurm);
    }
};

/// The first message. It holds the first step too, so that no job is ever left without one.
struct Setup {
    static constexpr const char* type = "setup";
    Status job;
    JobPolicy policy;
    Warning warning;
    std::string cgroup_root;
    AddStep leader;
    /// False if the job's slice has yet to get its limits; Admit follows when it has them.
    bool limited = true;
    /// The stored queue would start the job again if a power loss took its markers away, so they
    /// must be on the disk before anything of the job runs.
    bool from_queue = false;
    /// For such a job. With it, the keeper refuses the job if the node cannot prepare for it, and
    /// so leaves no record.
    std::optional<Identity> owner = {};
    /// The job's slice is made with its first scope, so that step's Admit says that it is there.
    bool slice_follows = false;

    static void fields(auto& self, auto&& visit) {
        visit("from_queue", self.from_queue);
        visit("owner", self.owner);
        visit("job", self.job);
        visit("policy", self.policy);
        visit("warning", self.warning);
        visit("cgroup_root", self.cgroup_root);
        visit("leader", self.leader);
        visit("limited", self.limited);
        visit("slice_follows", self.slice_follows);
    }
};

/// Asks for a spare: a step keeper that is forked, and put in its scope, before it has a step.
struct Prepare {
    static constexpr const char* type = "prepare";
    Id id;

    static void fields(auto& self, auto&& visit) { visit("id", self.id); }
};

/// A blank keeper's job is likely to be this user's.
struct Expect {
    static constexpr const char* type = "expect";
    uid_t uid = 0;

    static void fields(auto& self, auto&& visit) { visit("uid", self.uid); }
};

/// The spare is in its scope, and may lay out its cgroups.
struct Enter {
    static constexpr const char* type = "enter";
    Id id;
    std::string cgroup_root;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("cgroup_root", self.cgroup_root);
    }
};

/// Its unit is ready and its resources are free.
struct Admit {
    static constexpr const char* type = "admit";
    Id id;
    Grant grant;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("grant", self.grant);
    }
};

/// From the job keeper to a step keeper: its step. Carries the client's socket, if there is one.
struct Brief {
    static constexpr const char* type = "brief";
    JobPolicy policy;
    std::string cgroup_root;
    AddStep step;

    static void fields(auto& self, auto&& visit) {
        visit("policy", self.policy);
        visit("cgroup_root", self.cgroup_root);
        visit("step", self.step);
    }
};

/// From the job keeper to a step keeper: the go-ahead.
struct Go {
    static constexpr const char* type = "go";
    Grant grant;
    Grant job_grant;
    Identity identity;
    std::string scratch;

    static void fields(auto& self, auto&& visit) {
        visit("grant", self.grant);
        visit("job_grant", self.job_grant);
        visit("account", self.identity);
        visit("scratch", self.scratch);
    }
};

// Upwards.

/// Answers Prepare. Without a PID, it says that the spare has died, and its number is spent.
struct Prepared {
    static constexpr const char* type = "prepared";
    Id id;
    pid_t keeper_pid = 0;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("keeper_pid", self.keeper_pid);
    }
};

/// Greets each daemon that connects. A keeper that has no job yet sends it empty.
struct Snapshot {
    static constexpr const char* type = "snapshot";
    std::optional<Status> job;
    std::vector<Status> steps;
    JobPolicy policy;
    int steps_made = 0;
    std::optional<Prepared> spare = {};
    bool limited = true;

    static void fields(auto& self, auto&& visit) {
        visit("job", self.job);
        visit("steps", self.steps);
        visit("policy", self.policy);
        visit("steps_made", self.steps_made);
        visit("spare", self.spare);
        visit("limited", self.limited);
    }
};

/// Answers AddStep: the step has its marker and its keeper, or it was refused and has no record.
struct Added {
    static constexpr const char* type = "added";
    Id id;
    pid_t keeper_pid = 0;
    std::optional<std::string> refusal = {};

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("keeper_pid", self.keeper_pid);
        visit("refusal", self.refusal);
    }
};

/// Also sent to the client.
struct Progressed {
    static constexpr const char* type = "progressed";
    Id id;
    Progress progress;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("progress", self.progress);
    }
};

/// More is known of a job of Slurm's. Its keeper tells the daemon, and the keepers of its steps.
struct Described {
    static constexpr const char* type = "described";
    Status job;

    static void fields(auto& self, auto&& visit) { visit("job", self.job); }
};

/// A sweep has put the records of more of its commands in the spool.
struct CommandsEnded {
    static constexpr const char* type = "commands-ended";
    Id id;

    static void fields(auto& self, auto&& visit) { visit("id", self.id); }
};

/// To the client of one of srun's steps.
struct TaskFailed {
    static constexpr const char* type = "task-failed";
    int rank = 0;
    Outcome outcome;

    static void fields(auto& self, auto&& visit) {
        visit("rank", self.rank);
        Outcome::fields(self.outcome, visit);
    }
};

/// No process is left, and the record has been written. Also sent to the client.
struct Ended {
    static constexpr const char* type = "ended";
    Record record;
    /// False if the spool would not take the record, so that the daemon must keep this copy.
    bool spooled = true;
    /// Whether corral ended it, so that the tasks' own output will not have said why.
    bool by_corral = false;
    /// With a job's record, from an array's keeper. It will be blank again for a connection that
    /// was made before this one closes, and else exit.
    bool serves_again = false;

    static void fields(auto& self, auto&& visit) {
        visit("record", self.record);
        visit("spooled", self.spooled);
        visit("by_corral", self.by_corral);
        visit("serves_again", self.serves_again);
    }
};

// From the daemon to the client of a job that waits in the queue, and so has no keeper yet.

/// The first message. It carries a descriptor for the client to hold, by which a later daemon can
/// tell whether the client is still alive.
struct Queued {
    static constexpr const char* type = "queued";
    static void fields(auto&, auto&&) {}
};

struct Waiting {
    static constexpr const char* type = "waiting";
    std::string reason;
    /// It is stored as a job that needs no client, which may go.
    bool detached = false;

    static void fields(auto& self, auto&& visit) {
        visit("reason", self.reason);
        visit("detached", self.detached);
    }
};

} // namespace message
} // namespace corral
