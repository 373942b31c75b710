// What a launch says on stderr, and exits with.
#pragma once

#include "cli/node_client.h"
#include "cli/run/preflight.h"

namespace corral::cli {

/// In corral's own words. Slurm's commands have others.
class Narrator {
public:
    virtual ~Narrator() = default;
    virtual void waiting(const Id& step, const std::string& reason);
    /// It has its resources, and its tasks are about to start.
    virtual void starting(const Id&) {}
    /// A detached step is under way.
    virtual void detached(const Id& step);
    /// Those have failed, and others run on.
    virtual void failed(const std::vector<TaskRecord>&) {}
    /// `by_corral` if its tasks did not end by themselves.
    virtual int ended(const Record& step, bool by_corral);
    /// It was bound to fail, and so did not wait for its turn.
    virtual int foiled(const Obstacle& obstacle);
    /// For --test-only.
    virtual void foretold(const Id& job, std::optional<Usec> start, const Request& request);
    /// Whether the tasks must wait until starting() has spoken.
    virtual bool speaks_first() const { return false; }
};

/// Asks the daemon about a job, by the options of a launch or a submission, and has it told.
int foretell(Invocation& invocation, const Value& options, const Request& request,
             Narrator& narrator);

} // namespace corral::cli
