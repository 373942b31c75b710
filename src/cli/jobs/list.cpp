// corral list.
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/history/row_writer.h"
#include "cli/history/search.h"
#include "cli/jobs/job_table.h"
#include "cli/jobs/selection.h"
#include "cli/jobs/user_table.h"
#include "job/dependency.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <set>

namespace corral::cli {
namespace {

struct ListSelection : Selection {
    std::vector<Id> ids;
    std::vector<std::string> states;

    bool passes(const View& view) const {
        const Record& record = view.record;
        const auto names_it = [&](const Id& id) {
            return id.covers(record.id) ||
                   (record.array_job == id.job() &&
                    (!id.is_step() || record.array_index == id.command_number())) ||
                   (id.is_command() && record.array && record.id == id.job() &&
                    IndexSet::parse(record.array->waiting).has(id.command_number()));
        };
        return admits(record) && (states.empty() || std::ranges::count(states, view.state) > 0) &&
               (ids.empty() || std::ranges::any_of(ids, names_it));
    }
};

/// Takes each job and step in turn, and then gives the text.
class Rows {
public:
    Rows(bool steps, bool may_fold) : steps_(steps), folds_(may_fold && table_.is_for_terminal()) {}

    void add(View view) {
        const Record& record = view.record;
        // A step that waits or is stuck has its own story to tell.
        const bool tells_more =
            record.reason &&
            !(record.id.is_leader() && (view.state == "pending" || view.state == "suspended"));
        if (record.id.is_step() && !steps_ && !tells_more)
            return;
        if (const auto array = arrays_.find(record.array_job.value_or(Id()));
            array != arrays_.end() && !record.id.is_step()) {
            if (view.state != "pending")
                array->second += size_of(view);
            return;
        }
        if (record.array && folds_)
            arrays_[record.id];
        else if (record.array && record.array->waiting.empty())
            return;
        if (folds_ || as_tree)
            kept_.push_back(std::move(view));
        else
            table_.add(view);
    }

    std::string take() {
        std::multimap<Id, const View*> children;
        std::set<Id> shown;
        for (const View& view : kept_) {
            children.emplace(as_tree ? parent_of(view, shown) : Id(), &view);
            shown.insert(view.record.id);
        }
        add_children(children);
        return table_.take();
    }

    bool as_tree = false;

private:
    /// The latest of the earlier rows that it waits for, or a step's job. None is Id().
    static Id parent_of(const View& view, const std::set<Id>& shown) {
        Id parent = view.record.id.is_step() ? view.record.id.job() : Id();
        if (const auto& dependency = view.waiting.dependency; dependency && parent == Id())
            for (const Term& term : Dependency::parse(*dependency).terms)
                if (term.job && shown.contains(*term.job))
                    parent = std::max(parent, *term.job);
        return shown.contains(parent) ? parent : Id();
    }

    /// Without recursion, since a chain may be as long as the queue.
    void add_children(const std::multimap<Id, const View*>& children) {
        constexpr size_t deepest_drawn = 8;
        struct Level {
            std::multimap<Id, const View*>::const_iterator next, end;
        };
        std::vector<Level> levels{{children.lower_bound(Id()), children.upper_bound(Id())}};
        while (!levels.empty()) {
            if (levels.back().next == levels.back().end) {
                levels.pop_back();
                continue;
            }
            const View& view = *(levels.back().next++)->second;
            std::string branches;
            for (size_t depth = levels.size() - std::min(levels.size() - 1, deepest_drawn);
                 depth < levels.size(); ++depth) {
                const bool has_more = levels[depth].next != levels[depth].end;
                branches +=
                    depth + 1 < levels.size() ? (has_more ? "│ " : "  ") : (has_more ? "├─" : "└─");
            }
            const auto array = arrays_.find(view.record.id);
            table_.add(view, branches,
                       array == arrays_.end() ? std::nullopt : std::optional(array->second));
            levels.push_back(
                {children.lower_bound(view.record.id), children.upper_bound(view.record.id)});
        }
    }

    JobTable table_;
    bool steps_;
    bool folds_;
    std::deque<View> kept_;
    std::map<Id, Size> arrays_; ///< What the elements of each hold.
};

} // namespace

int list_command(Invocation& invocation) {
    Flags flags("corral list [OPTIONS] [ID...]",
                "Lists the jobs that run or wait. Other users' names and commands are hidden.");
    bool json = false;
    bool steps = false;
    bool elements = false;
    bool tree = false;
    bool by_user = false;
    ListSelection filter;
    flags.flag("-s,--steps", "Show each job's steps too", steps);
    flags.flag("-r,--elements", "Show each running element of an array", elements);
    flags.flag("--tree", "Draw each job below one that it waits for", tree);
    flags.flag("--by-user", "Show what each user holds, and whose turn it is", by_user);
    flags.flag("--me", "Only your jobs", filter.mine);
    flags.option("-u,--user", "USERS", "Only these users' jobs", [&](const std::string& text) {
        for (const std::string& user : split(text, ','))
            filter.add_user(user);
    });
    flags.option("-n,--name", "NAME", "Only those of that name",
                 [&](const std::string& text) { filter.names.assign(text.empty() ? 0 : 1, text); });
    flags.option("-t,--state", "STATES", "Only these states, like running,pending",
                 [&](const std::string& text) {
                     Search search;
                     search.set_states(text);
                     if (search.ended)
                         fail_invalid("jobs that have ended are in \"corral acct -s {}\"", text);
                     std::ranges::move(search.phases, std::back_inserter(filter.states));
                 });
    flags.flag("--json", "Print JSON, with the steps", json);
    invocation.add_global_flags(flags);
    flags.examples(
        "corral list --me --steps\ncorral list --tree -t pending\ncorral list --by-user");
    filter.ids = parse_ids(flags.parse(invocation.arguments));

    const bool names_parts = std::ranges::any_of(filter.ids, &Id::is_command);
    const bool names_steps = !names_parts && std::ranges::any_of(filter.ids, &Id::is_step);
    Rows rows(steps || names_steps, !steps && !elements && !names_parts && filter.states.empty());
    rows.as_tree = tree;
    UserTable shares;
    RowWriter writer(RowStyle::Json, {}, false);
    if (filter.ids.size() == 1)
        filter.only_job = filter.ids[0].job();
    filter.wants_waiting =
        filter.states.empty() || std::ranges::count(filter.states, "pending") > 0;
    NodeClient::Filter listing = filter.listing();
    listing.brief = !json || by_user;
    NodeClient node(invocation);
    node.list(listing, [&](View&& view) {
        if (!filter.passes(view))
            return;
        if (by_user)
            shares.add(view);
        else if (json)
            writer.add(view.json, {});
        else
            rows.add(std::move(view));
    });
    if (by_user && filter.mine)
        shares.add_user(getuid());
    if (by_user)
        shares.print(json ? RowStyle::Json : RowStyle::Table, node.node().standings);
    else if (json)
        writer.finish();
    else
        print(rows.take());
    return 0;
}

} // namespace corral::cli
