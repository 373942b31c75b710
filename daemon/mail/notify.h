// Runs a job's --notify command.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

/// `message` says in a line what has happened. Throws if the command fails, or on SIGTERM.
void notify(const View& job, MailEvent event, const std::string& message);

} // namespace corral::cli
