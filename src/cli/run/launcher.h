// Launches a step and sees it through: what run, alloc and map do once their flags are read.
#pragma once

#include "cli/node_client.h"
#include "cli/run/request_flags.h"

namespace corral::cli {

class Launcher {
public:
    /// Adds --record and --summary.
    Launcher(Invocation& invocation, Flags& flags);

    /// Gives the exit status.
    int launch(const std::vector<std::string>& command, Request request,
               std::optional<Usec> patience, std::function<void()> prepare = {});
    /// Known once the launch is under way.
    const Id& id() const { return id_; }

private:
    Fd rejoin();
    int conclude(const Record& record, bool by_corral) const;

    Invocation& invocation_;
    std::string record_path_;
    bool summary_ = false;
    Id id_;
};

} // namespace corral::cli
