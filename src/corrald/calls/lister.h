// Goes through the jobs that a List asks for, some at a time.
#pragma once

#include "corrald/view.h"

namespace corral {

/// The field names are the keys of the options of the bus's List.
struct Listing {
    std::optional<Id> job;
    bool mine = false;
    bool waiting = true;
    /// For a page: the last job of the one before, and how many jobs to give.
    std::optional<Id> after;
    std::optional<int> limit;
    bool brief = false; ///< Without the fields that are at their defaults.
    bool running = true;
    bool steps = true;
    std::optional<uid_t> owner;
    std::string search; ///< See search_finds().
    /// Of the waiting jobs, only those that are expected to start by then.
    std::optional<Usec> starts_by;

    static void fields(auto& self, auto&& visit) {
        visit("job_id", self.job);
        visit("mine", self.mine);
        visit("waiting", self.waiting);
        visit("after", self.after);
        visit("limit", self.limit);
        visit("brief", self.brief);
        visit("running", self.running);
        visit("steps", self.steps);
        visit("uid", self.owner);
        visit("search", self.search);
        visit("starts_by_usec", self.starts_by);
    }
};

class Lister {
public:
    Lister(Node& node, const Listing& listing, uid_t caller);

    bool searches() const { return !listing_.search.empty(); }
    /// Until then, a search sees the names of only the caller's own jobs.
    void search_others_with(Access access) { others_ = access; }

    using Each = std::function<void(Shown&&)>;
    /// Gives what one slice of a turn has time for: each job, followed by its steps.
    void next(const Each& each);
    bool done() const { return done_; }
    /// How many jobs it has given.
    int jobs() const { return jobs_; }

private:
    std::optional<Id> next_job();
    bool is_wanted(const Status* kept, const Entry* entry) const;
    /// False if it is not to be shown.
    bool give_job(const Id& id, const Each& each) const;

    Node& node_;
    Listing listing_;
    uid_t caller_;
    Access others_ = Access::Anyone;
    std::optional<Id> last_;
    int last_index_ = -1; ///< Within the one array that was asked for.
    int jobs_ = 0;
    bool done_ = false;
};

} // namespace corral
