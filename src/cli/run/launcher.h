// Launches a step and sees it through: what run, alloc and map do once their flags are read.
#pragma once

#include "cli/run/narrator.h"
#include "cli/run/request_flags.h"

namespace corral::cli {

class Launcher {
public:
    explicit Launcher(Invocation& invocation) : invocation_(invocation) {}
    /// --record, --summary and the global flags.
    void add_flags(Flags& flags);

    /// Gives the exit status.
    int launch(const std::vector<std::string>& command, Request request, const RequestFlags& asked,
               std::function<void()> prepare = {});
    /// Known once the launch is under way.
    const Id& id() const { return id_; }

    std::unique_ptr<Narrator> narrator = std::make_unique<Narrator>();

private:
    Fd rejoin();
    int conclude(const Record& record, bool by_corral) const;

    Invocation& invocation_;
    std::string record_path_;
    bool summary_ = false;
    Id id_;
};

} // namespace corral::cli
