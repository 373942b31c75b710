// What the queue keeps in memory of one job. It is small: script and environment stay on the disk.
#pragma once

#include "job/dependency.h"
#include "job/status.h"
#include "jobs/life.h"
#include "scheduler/lines.h"
#include "scheduler/slots.h"

#include <climits>
#include <functional>
#include <set>

namespace corral {

/// Why a job is being ended, and who asked.
struct Ending {
    Cause cause;
    std::optional<uid_t> by = {};
    Usec when{};

    static void fields(auto& self, auto&& visit) {
        visit("cause", self.cause);
        visit("by", self.by);
        visit("when_usec", self.when);
    }
};

/// What is stored of an array. An index is in `waiting` until it gets a job of its own, or is
/// cancelled without one.
struct ArrayState {
    IndexSet indices;
    IndexSet waiting;
    IndexSet failed;
    IndexSet unstarted;
    /// Parts of `waiting`, beside a hold on the whole array.
    IndexSet held;
    IndexSet held_by_admin;
    std::optional<int> most_at_once;
    /// Of the element with the highest exit status, which becomes the array's own.
    std::optional<Cause> worst;
    int worst_status = 0;
    /// Why the latest of `unstarted` were given up.
    std::optional<Ending> dropped;

    ArrayTally tally() const {
        return {indices.text(), waiting.text(), failed.text(), unstarted.text(), most_at_once};
    }

    static void fields(auto& self, auto&& visit) {
        visit("indices", self.indices);
        visit("waiting", self.waiting);
        visit("failed", self.failed);
        visit("unstarted", self.unstarted);
        visit("held", self.held);
        visit("held_by_admin", self.held_by_admin);
        visit("most_at_once", self.most_at_once);
        visit("worst", self.worst);
        visit("worst_status", self.worst_status);
        visit("dropped", self.dropped);
    }
};

/// With what follows from the entries of its elements.
struct Array : ArrayState {
    /// Those that have an entry.
    std::map<int, Id> elements;
    /// Those of `waiting` that are not in `held`, nor wait for a counterpart under aftercorr.
    IndexSet ready;
    // How many of `elements` are so.
    int active = 0;
    int suspended = 0;
    int returning = 0;
    int unbegun = 0;
    /// The elements that wait only for resources: those in the lines, and those over the limit.
    std::set<Id> offered;
    std::set<Id> throttled;

    /// Whether that element has ended, or will never start.
    bool is_over(int index) const { return !waiting.has(index) && !elements.contains(index); }
    bool has_completed(int index) const {
        return indices.has(index) && is_over(index) && !failed.has(index) && !unstarted.has(index);
    }
    /// How many more may start under its limit.
    int64_t room() const { return std::max(most_at_once.value_or(INT_MAX) - active, 0); }
};

/// How a dependency stands, so that nobody has to go through its terms.
struct TermCounts {
    // Of the terms that are neither singleton nor aftercorr.
    int open = 0;
    int met = 0;
    int failed = 0;
    /// Settled since its row was written.
    int unsaved = 0;
    Usec not_before{};
    bool singleton = false;
    /// Where the aftercorr terms are.
    std::vector<int> correlated;
};

/// Completes a request. The core hands it back in an effect, and never calls it.
using Answer = std::function<void(const Error*)>;

/// What a job has from its claim, or from when it gets a keeper, until its keeper is gone.
struct Run {
    /// Null while it waits in its keeper.
    std::shared_ptr<const Grant> grant;
    std::optional<Usec> time_limit;
    Phase phase = Phase::Pending;
    Stopwatch stopwatch;
    std::optional<Suspender> suspender;
    Bytes memory_in_use;
    /// Since when its GPUs have been idle, once they may be taken back.
    std::optional<Usec> idle_since;
    /// These two show the core's last order, until the keeper has answered it.
    std::optional<Yielding> yielding = Yielding();
    SlotUse slot_use;
    /// Of a sweep that can give slots back.
    std::optional<SlotGrants> slots;
    /// The steps that wait for it to have a keeper.
    std::vector<Answer> joiners;
};

/// For a text that most jobs lack, or have in common.
using SharedText = std::shared_ptr<const std::string>;

struct Entry {
    enum class Kind : uint8_t {
        /// It has no row: it started at once.
        Unstored,
        /// It is cancelled if its client goes away while it waits.
        Attached,
        Detached,
        Batch,
    };

    Id id;
    uid_t uid = 0;
    Kind kind = Kind::Unstored;
    life::Life life;
    /// The name that its uid had at its submission, if that was known.
    SharedText user;
    std::string name;
    /// The rest of its record as it was submitted, as CBOR. An element has its array's, until it is
    /// amended.
    std::string description;
    SharedDemand demand;
    /// Why corral itself held it, if it did.
    SharedText held_because;
    /// The bytes of its request on the disk.
    int size = 0;

    int nice = 0;
    /// When it was put first among its user's jobs; or 0.
    Usec put_first{};
    /// An administrator did that, so it goes before everyone's.
    bool first_of_all = false;
    /// And running jobs make way for it.
    bool preempts = false;
    bool held = false;
    bool held_by_admin = false;
    bool kill_on_invalid_dependency = false;
    std::optional<bool> requeue;
    /// Slurm's default, between the two values of `requeue`.
    bool reruns_after_boot = false;
    int restarts = 0;
    /// Restarts that nobody asked for.
    int interruptions = 0;
    Usec begin{};
    /// See Queueing. Each is 0 if it has none.
    Usec deadline{};
    Usec least_time{};
    /// When it, or an array's first element, was last given resources; or 0.
    Usec started{};
    Dependency dependency;

    std::shared_ptr<Array> array;
    /// For an element of an array: the array, with the index as its command.
    std::optional<Id> element_of;
    std::shared_ptr<const Ending> ending;

    // Not stored.
    std::shared_ptr<TermCounts> term_counts; ///< Null without a dependency.
    std::shared_ptr<Run> run;
    /// Its owner has been told that its dependency can never be met.
    bool knows_its_doom = false;
    /// An attached job's client has yet to come back to this daemon.
    bool client_away = false;
    /// It has no row, but its owner wants mail at its end.
    bool mails = false;
    /// How many waiting jobs it counts as.
    int weight = 0;
    /// When it is to be looked at again; or 0.
    Usec due{};

    life::Stage stage() const { return life.stage(); }
    const TermCounts& counts() const;
    bool stored() const { return kind != Kind::Unstored; }
    bool can_requeue() const { return kind == Kind::Batch && requeue != false; }
    /// What was done for one run does not hold for the next.
    void drop_favours() {
        put_first = {};
        first_of_all = preempts = false;
    }
    bool is_element() const { return element_of.has_value(); }
    int index() const { return element_of->command_number(); }
    /// The same as it would be stored, sharing nothing that can change.
    Entry snapshot() const;
    /// The last moment at which it may start.
    Usec latest_start() const;
    /// Its description, or its array's, as a record.
    Record described(const Entry& origin) const;
    void describe(Record rest);
    /// The job whose request it runs.
    Id origin() const { return is_element() ? element_of->job() : id; }

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("uid", self.uid);
        visit("kind", self.kind);
        visit("stage", self.life);
        visit("user", self.user);
        visit("name", self.name);
        visit("description", self.description);
        visit("size", self.size);
        visit("demand", self.demand);
        visit("nice", self.nice);
        visit("held", self.held);
        visit("held_by_admin", self.held_by_admin);
        visit("held_because", self.held_because);
        visit("kill_on_invalid_dependency", self.kill_on_invalid_dependency);
        visit("requeue", self.requeue);
        visit("restarts", self.restarts);
        visit("interruptions", self.interruptions);
        visit("begin_usec", self.begin);
        visit("started_usec", self.started);
        visit("dependency", self.dependency);
        visit("array", self.array);
        visit("element_of", self.element_of);
        visit("ending", self.ending);
        visit("reruns_after_boot", self.reruns_after_boot);
        visit("deadline_usec", self.deadline);
        visit("least_time_usec", self.least_time);
        visit("put_first_usec", self.put_first);
        visit("first_of_all", self.first_of_all);
        visit("preempts", self.preempts);
    }
};

constexpr auto names_of(Entry::Kind) {
    return std::to_array<std::string_view>({"unstored", "attached", "detached", "batch"});
}

} // namespace corral
