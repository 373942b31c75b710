// Where corral keeps things: for the whole node, or for one user's session.
#pragma once

#include <string>

namespace corral {

enum class Mode { System, Session };

struct Paths {
    explicit Paths(Mode mode);

    std::string config;  ///< Holds corral.conf and corral.conf.d.
    std::string runtime; ///< Emptied by a reboot.
    std::string state;   ///< Survives a reboot.

    std::string spool() const { return state + "/spool"; }
    std::string history() const { return state + "/history.db"; }
    std::string queue() const { return state + "/queue.db"; }
    std::string waiting_clients() const { return runtime + "/clients"; }
    std::string users_socket() const { return runtime + "/steps"; }
    std::string keeper_sockets() const { return runtime + "/keepers"; }
};

/// For a session's daemon, before it uses Paths: gives this machine a folder for its state.
void claim_session_state();

/// The installed path of one of corral's internal programs.
std::string internal_program(const std::string& name);
/// The installed path of a file in share/.
std::string shared_file(const std::string& name);
/// A file of a Slurm that was installed in a folder of its own, like "bin/sacct".
std::string in_slurm_prefix(const std::string& name);

/// A variable of this process's environment, or the fallback if it is unset or empty.
std::string environment_or(const char* name, const std::string& fallback);

} // namespace corral
