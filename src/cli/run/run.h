// corral run and corral alloc, for those who set their flags in other words.
#pragma once

#include "cli/run/launcher.h"

namespace corral::cli {

class RunCommand {
public:
    explicit RunCommand(Invocation& invocation);
    /// Once the flags are set. Gives the exit status.
    int run(std::vector<std::string> command, const std::function<void(Request&)>& amend = {});

    Flags flags;
    RequestFlags asked;
    Launcher launcher;

private:
    Invocation& invocation_;
    std::optional<std::string> named_job_;
    std::optional<std::string> broadcast_;
    bool multi_prog_ = false;
};

class AllocCommand {
public:
    explicit AllocCommand(Invocation& invocation);
    int run(std::vector<std::string> command, const std::function<void(Request&)>& amend = {});

    Flags flags;
    RequestFlags asked;
    Launcher launcher;

private:
    bool no_shell_ = false;
};

/// Runs "corral bcast --local" for that job, and gives its wait status.
int broadcast_for(Mode mode, const Id& job, const std::vector<std::string>& arguments);

} // namespace corral::cli
