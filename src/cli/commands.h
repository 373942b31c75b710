// The subcommands. Each parses its own flags and returns the exit status.
#pragma once

#include "cli/invocation.h"

namespace corral::cli {

int acct_command(Invocation& invocation);
int alloc_command(Invocation& invocation);
int attach_command(Invocation& invocation);
int cancel_command(Invocation& invocation);
int doctor_command(Invocation& invocation);
int energy_command(Invocation& invocation);
int hold_command(Invocation& invocation);
int list_command(Invocation& invocation);
int logs_command(Invocation& invocation);
int map_command(Invocation& invocation);
int metrics_command(Invocation& invocation);
int node_command(Invocation& invocation);
int release_command(Invocation& invocation);
int report_command(Invocation& invocation);
int requeue_command(Invocation& invocation);
int rerun_command(Invocation& invocation);
int reserve_command(Invocation& invocation);
int resume_command(Invocation& invocation);
int run_command(Invocation& invocation);
int shell_command(Invocation& invocation);
int signal_command(Invocation& invocation);
int ssh_proxy_command(Invocation& invocation);
int status_command(Invocation& invocation);
int submit_command(Invocation& invocation);
int suspend_command(Invocation& invocation);
int top_command(Invocation& invocation);
int update_command(Invocation& invocation);
int wait_command(Invocation& invocation);

} // namespace corral::cli
