// Reservations in Slurm's words: as scontrol makes them, and as it and sinfo show them.
#pragma once

#include "cli/slurm/node_facts.h"

namespace corral::cli::slurm {

enum class ReservationVerb { Create, Update, Delete };

/// Whether the words after scontrol's verb are about one.
bool names_reservation(const std::vector<std::string>& words);
/// Gives the exit status.
int change_reservation(NodeClient& node, ReservationVerb verb,
                       const std::vector<std::string>& words);

/// Lines of Key=Value.
std::vector<std::string> reservation_lines(const NodeFacts& node, const Reservation& reservation);
/// sinfo's table of all.
std::string reservation_screen(const NodeFacts& node, bool with_heading);
Value reservation_document(const NodeFacts& node, const Reservation& reservation);

} // namespace corral::cli::slurm
