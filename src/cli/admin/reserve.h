// The flags of "corral reserve", which are also the keys of scontrol's reservations.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

void add_reserve_flags(Flags& flags, ReserveOptions& asked);
Reservation reserve(NodeClient& node, const ReserveOptions& asked);
void unreserve(NodeClient& node, const std::string& name);

/// "alice,bob".
std::string users_of(const Reservation& reservation);
std::string groups_of(const Reservation& reservation);

} // namespace corral::cli
