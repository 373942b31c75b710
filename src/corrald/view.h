// What the daemon shows of a job or step that has not ended, or of the node.
#pragma once

#include "base/value.h"
#include "job/config.h"
#include "job/status.h"
#include "jobs/entry.h"
#include "protocol/replies.h"

namespace corral {

class Node;

/// A copy of all that is shown of it, so that another thread can do the rest.
struct Shown {
    Status status;
    std::optional<WaitingFields> waiting = {};
    /// The part that the daemon has at hand.
    LiveFields live = {};
    /// Of a running step. They would swell a listing.
    bool with_samples = false;
};

/// Nothing if it has ended, or its keeper has not answered.
std::optional<Shown> show(Node& node, const Id& id);

Shown show_kept(Node& node, const Status& status);
/// Whether it is a job that show_stored() can show.
bool is_shown(const Entry* entry);
/// With an index, that waiting element of an array.
Shown show_stored(Node& node, const Entry& entry, std::optional<int> index = {});
/// A job of "corral run" is known by its first step, even before it has one.
Shown as_first_step(Shown job);

/// Stands in for the record of an element that was cancelled before it had a job of its own.
Record as_unstarted(Record array, int index);
/// The same while its array lasts. Nothing if the id names no such element.
std::optional<Record> find_unstarted(Node& node, const Id& element);

/// Anyone may know whose a job is, and what it holds and uses.
enum class Access { Anyone, Owner };

/// Its record so far, with its use read from its cgroup, which blocks a little; but
/// never for one that waits.
Alive look_at(Shown&& shown, const std::string& cgroup_root, Access access);

} // namespace corral
