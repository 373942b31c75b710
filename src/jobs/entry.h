// What the queue keeps in memory of one job. It is small: script and environment stay on the disk.
#pragma once

#include "job/dependency.h"
#include "job/record.h"
#include "jobs/life.h"
#include "scheduler/lines.h"

namespace corral {

/// An index is in `waiting` until it gets a job of its own, and in `elements` while that job lasts.
struct Array {
    IndexSet indices;
    IndexSet waiting;
    IndexSet failed;
    IndexSet unstarted;
    std::optional<int> most_at_once;
    /// Of the element with the highest exit status, which becomes the array's own.
    std::optional<Cause> worst;
    int worst_status = 0;

    // These follow from the other entries, and are not stored.
    std::map<int, Id> elements;
    /// With aftercorr: those of `waiting` whose dependency is met.
    IndexSet ready;

    ArrayTally tally() const {
        return {indices.text(), waiting.text(), failed.text(), unstarted.text(), most_at_once};
    }
    /// Whether that element has ended, or will never start.
    bool is_over(int index) const { return !waiting.has(index) && !elements.contains(index); }
    bool has_completed(int index) const {
        return indices.has(index) && is_over(index) && !failed.has(index) && !unstarted.has(index);
    }

    static void fields(auto& self, auto&& visit) {
        visit("indices", self.indices);
        visit("waiting", self.waiting);
        visit("failed", self.failed);
        visit("unstarted", self.unstarted);
        visit("most_at_once", self.most_at_once);
        visit("worst", self.worst);
        visit("worst_status", self.worst_status);
    }
};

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

struct Entry {
    enum class Kind : uint8_t {
        /// It has no row: it started at once, or it waits in a keeper.
        Unstored,
        /// It is cancelled if its client goes away while it waits.
        Attached,
        Detached,
        Batch,
    };

    Id id;
    uid_t uid = 0;
    Kind kind = Kind::Unstored;
    life::Stage stage = life::Stage::Arriving;
    std::string name;
    /// The rest of its record as it was submitted, as CBOR. An element has its array's.
    std::string description;
    /// The bytes of its request on the disk.
    int size = 0;
    SharedDemand demand;

    int nice = 0;
    bool held = false;
    bool held_by_admin = false;
    /// Why corral itself held it, if it did.
    std::string held_because;
    bool kill_on_invalid_dependency = false;
    std::optional<bool> requeue;
    int restarts = 0;
    /// Restarts that nobody asked for.
    int interruptions = 0;
    Usec begin{};
    /// When it, or an array's first element, was last given resources; or 0.
    Usec started{};
    Dependency dependency;

    std::shared_ptr<Array> array;
    /// For an element of an array: the array, with the index as its command.
    std::optional<Id> element_of;
    std::shared_ptr<const Ending> ending;

    // Not stored.
    /// An attached job's client has yet to come back to this daemon.
    bool client_away = false;
    /// It has no row, but its owner wants mail at its end.
    bool mails = false;
    /// How many waiting jobs it counts as.
    int weight = 0;
    /// When it is to be looked at again; or 0.
    Usec due{};

    bool stored() const { return kind != Kind::Unstored; }
    bool is_element() const { return element_of.has_value(); }
    int index() const { return element_of->command_number(); }
    /// The job whose request it runs.
    Id origin() const { return is_element() ? element_of->job() : id; }

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("uid", self.uid);
        visit("kind", self.kind);
        visit("stage", self.stage);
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
    }
};

constexpr auto names_of(Entry::Kind) {
    return std::to_array<std::string_view>({"unstored", "attached", "detached", "batch"});
}

} // namespace corral
