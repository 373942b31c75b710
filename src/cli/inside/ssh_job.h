// What "corral ssh-proxy" and corral-ssh agree on.
//
// The job's first step is "corral-ssh serve SSHD HOST_KEY KEYS LINGER_USEC". Each connection is a
// further step, "corral-ssh connect", which hands its stdin and stdout to the first. That one
// starts sshd on them, so that what a connection leaves running lasts as long as the job.
#pragma once

namespace corral::cli {

inline constexpr const char* ssh_job_program = "corral-ssh";
/// The exit status of "connect" if the first step has gone.
inline constexpr int exit_ssh_server_gone = 75;

} // namespace corral::cli
