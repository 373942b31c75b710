// What a command is given: its arguments, the global flags, and the bus.
#pragma once

#include "bus/connection.h"
#include "cli/flags.h"

#include <memory>

namespace corral::cli {

/// Inside a job, "systemctl status" shows anyone this process's command line, with any name or
/// comment in it. There, this leaves only the title. Call it once the arguments have been copied.
void hide_arguments_in_job(const std::string& title);

class Invocation {
public:
    explicit Invocation(std::vector<std::string> words);
    ~Invocation();

    /// Adds --session, -H and --no-ask-password, which may stand before or after the command.
    void add_global_flags(Flags& flags);

    /// Connects on first use, and again if the bus has gone away since.
    bus::Connection& bus();
    /// Calls one of corral's daemons, and explains its absence if it does not answer.
    /// On a terminal, polkit may ask for a password.
    bus::Message call(const bus::Message& request, Usec timeout = 2min);
    using Arguments = std::function<void(bus::Message&)>;
    /// Asks again if the daemon or the bus goes away first, so the call must be safe to repeat.
    bus::Message call_across_restarts(const bus::Target& target, const char* method,
                                      const Arguments& arguments = {}, Usec timeout = 2min);
    /// Lets later calls prompt for a password. False if they cannot, or could already. The agent
    /// costs more than a launch does, so it starts only once a call has been denied.
    bool start_password_agent();
    /// For a command that runs long and needs no daemon meanwhile. bus() connects again.
    void disconnect();
    /// The job that this command runs in, unless that is the other daemon's. Empty if none.
    std::string enclosing_job() const;
    /// Refuses -H, for a command that needs descriptors or this machine's files.
    void require_local(const std::string& command) const;

    std::vector<std::string> arguments;
    Mode mode;
    std::string host;

private:
    class PasswordAgent;

    bus::Message call_once(const bus::Message& request, Usec timeout);

    bool no_password_ = false;
    std::unique_ptr<bus::Connection> bus_;
    std::unique_ptr<PasswordAgent> agent_;
};

} // namespace corral::cli
