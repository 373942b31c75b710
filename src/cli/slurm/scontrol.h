// The parts of scontrol. Each takes the words after its verb, and gives the exit status.
#pragma once

#include "cli/node_client.h"
#include "cli/options.h"

namespace corral::cli::slurm {

int show_entity(NodeClient& node, const Arguments& given, const std::vector<std::string>& words);
int update_entity(NodeClient& node, const std::vector<std::string>& words);

int act_on_jobs(NodeClient& node, const std::vector<std::string>& words, Verb verb);
int put_on_top(NodeClient& node, const std::vector<std::string>& words);

/// Whether what was typed, in any case, is the word or at least `least` letters of it.
bool abbreviates(std::string_view typed, std::string_view word, size_t least);
/// scontrol's errors are bare lines on stderr. Gives 1.
int bare_error(std::string_view message);

} // namespace corral::cli::slurm
