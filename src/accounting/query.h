// A question to the history. The field names are the keys of QueryHistory's options.
#pragma once

#include "job/record.h"

namespace corral {

/// The fields of a record that a query can select by.
struct Searchable {
    Id id;
    int64_t uid;
    std::string_view user;
    std::string_view name;
    std::string_view state; ///< Empty while it is alive, which any list of states lets through.
    Usec begin;
    Usec end;
    std::string_view slurm_job_id;
    std::optional<Id> element = {}; ///< Like 42_7, for an array's element and its steps.
    /// Slurm's id of the array or heterogeneous job that it is a member of.
    std::string_view slurm_leader = {};
};

/// Whether that is the job's id, or in any case a part of its user or its name. An empty search
/// finds all.
bool search_finds(std::string_view search, const Id& id, std::string_view user,
                  std::string_view name);

struct HistoryQuery {
    /// Records whose life overlaps this span.
    std::optional<Usec> since;
    std::optional<Usec> until;
    std::vector<std::string> users; ///< Names or uids.
    std::vector<State> states;
    std::vector<Id> ids; ///< A job stands for its steps too, and an array for its elements.
    std::string slurm_job_id;
    /// If that is the id of an array or of a heterogeneous job: its members too.
    bool slurm_members = false;
    std::vector<std::string> names;
    bool jobs_only = false;
    /// Without it, a caller who may not read others' records is silently given only their own.
    bool all_users = false;
    /// Everyone's jobs, for anyone, but only what says who held and used how much.
    bool usage_only = false;
    /// A caller who may not read others' records is given that much of their jobs.
    bool others_usage = false;
    /// In the order of arrival instead of by id, so that a cursor stays good for later records.
    bool by_arrival = false;
    /// From the page before.
    std::string cursor;
    std::string search; ///< See search_finds().
    /// Those that ended last come first.
    bool newest_first = false;
    /// A page ends once it has that many records, and all runs of the last.
    std::optional<int> limit;

    /// Whether it selects by what only a job's owner may know.
    bool is_private() const { return !names.empty() || !states.empty() || !search.empty(); }

    bool matches(const Searchable& record) const;

    static void fields(auto& self, auto&& visit) {
        visit("since_usec", self.since);
        visit("until_usec", self.until);
        visit("users", self.users);
        visit("states", self.states);
        visit("ids", self.ids);
        visit("slurm_job_id", self.slurm_job_id);
        visit("slurm_members", self.slurm_members);
        visit("names", self.names);
        visit("jobs_only", self.jobs_only);
        visit("all_users", self.all_users);
        visit("usage_only", self.usage_only);
        visit("others_usage", self.others_usage);
        visit("by_arrival", self.by_arrival);
        visit("cursor", self.cursor);
        visit("search", self.search);
        visit("newest_first", self.newest_first);
        visit("limit", self.limit);
    }
};

/// The work for one page is bounded, so a page may be empty and still have more behind it.
struct HistoryPage {
    std::string records; ///< A JSON array.
    std::string cursor;
    bool more = false;
};

} // namespace corral
