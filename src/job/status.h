// A job or step that has not ended, as its keeper and the daemon both know it.
#pragma once

#include "job/record.h"
#include "job/request.h"
#include "job/yielding.h"

namespace corral {

enum class Phase { Pending, Starting, Running, Suspended, Completing };

constexpr auto names_of(Phase) {
    return std::to_array<std::string_view>(
        {"pending", "starting", "running", "suspended", "completing"});
}

enum class Suspender { Owner, Administrator };

constexpr auto names_of(Suspender) {
    return std::to_array<std::string_view>({"owner", "administrator"});
}

/// Time spent running and suspended, on the monotonic clock, which all processes share.
struct Stopwatch {
    std::optional<Usec> started;
    std::optional<Usec> paused_since;
    Usec paused_before{};

    /// For what is known only by its start on the wall clock.
    static Stopwatch since(Usec start) { return {monotonic_now() - (wall_now() - start), {}, {}}; }

    Usec suspended(Usec now) const { return paused_before + now - paused_since.value_or(now); }
    Usec elapsed(Usec now) const { return now - started.value_or(now) - suspended(now); }

    static void fields(auto& self, auto&& visit) {
        visit("started", self.started);
        visit("paused_since", self.paused_since);
        visit("paused_before", self.paused_before);
    }
};

/// One of a sweep's commands that has no record yet.
struct RunningCommand {
    int index = 0;
    std::string line; ///< Its first words.
    Usec start{};
    CpuSet cpus;
    std::string cgroup;

    static void fields(auto& self, auto&& visit) {
        visit("index", self.index);
        visit("line", self.line);
        visit("start_usec", self.start);
        visit("cpus", self.cpus);
        visit("cgroup", self.cgroup);
    }
};

/// The part of a status that changes as things run.
struct Progress {
    Phase phase = Phase::Pending;
    std::string reason;
    std::optional<Usec> start;
    Stopwatch stopwatch;
    std::vector<std::string> output_files;
    std::string cgroup; ///< Of its tasks, if it is a step of Slurm's.
    /// For a job of Slurm's: those of its running steps. Its record has the use of the others.
    std::vector<std::string> parts;
    /// "systemctl freeze" has stopped a step, with its keeper.
    bool frozen = false;
    /// Of a job: who has suspended it or one of its steps.
    std::optional<Suspender> suspender;
    std::optional<Tally> tally;
    std::vector<RunningCommand> commands;
    // Those whose keepers cannot do that lack these.
    std::optional<Yielding> yielding;
    std::optional<SlotUse> slots;

    const RunningCommand* find_command(int index) const;

    static void fields(auto& self, auto&& visit) {
        visit("phase", self.phase);
        visit("reason", self.reason);
        visit("start", self.start);
        visit("stopwatch", self.stopwatch);
        visit("output_files", self.output_files);
        visit("cgroup", self.cgroup);
        visit("parts", self.parts);
        visit("frozen", self.frozen);
        visit("suspender", self.suspender);
        visit("tally", self.tally);
        visit("commands", self.commands);
        visit("yielding", self.yielding);
        visit("slots", self.slots);
    }
};

struct Status {
    Record record; ///< As far as it is known at launch.
    Resources resources;
    std::optional<Grant> grant;
    Progress progress;
    pid_t keeper_pid = 0;
    bool pty = false;
    /// Its helper passes its output on to whoever follows it.
    bool followable = false;

    const Id& id() const { return record.id; }
    /// Slurm launched it, and decides what it holds and when it ends.
    bool is_slurms() const { return record.slurm_job_id.has_value(); }
    /// The record so far, with its grant and its times.
    Record record_now() const;

    static void fields(auto& self, auto&& visit) {
        visit("record", self.record);
        visit("resources", self.resources);
        visit("grant", self.grant);
        visit("progress", self.progress);
        visit("keeper_pid", self.keeper_pid);
        visit("pty", self.pty);
        visit("followable", self.followable);
    }
};

extern template Value to_value(const Status&, Nulls);
extern template Status from_value(const Value&);

} // namespace corral
