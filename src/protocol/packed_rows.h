// The rows of a listing on the daemon's socket: MessagePack, without the fields that are empty.
//
// They go straight from and to their structs. By way of a Value, a row costs five times as much.
#pragma once

#include "protocol/replies.h"

#include <functional>

namespace corral {

void append_row(std::string& rows, const Alive& row);
/// Only for what the daemon has sent. Fields that it does not know are ignored.
void read_rows(std::string_view rows, const std::function<void(Alive&&)>& each);

} // namespace corral
