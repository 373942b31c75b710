// The bus's Launch, over a socket, for a step in a running job of the caller's own.
//
// One packet has the same two arguments, and the answer has the step's id and socket. To anything
// else, errors too, the daemon hangs up, and the client asks the bus. So only the bus has to know
// about polkit, restarts and messages.
#pragma once

#include "base/fd.h"
#include "base/paths.h"
#include "base/value.h"
#include "job/id.h"

namespace corral {

inline constexpr size_t largest_step_call = 128 << 10;

struct Launched {
    Id step;
    Fd socket;
};

/// Nothing if the bus is to be asked. Throws if the daemon has not answered in two minutes.
std::optional<Launched> call_for_step(const Paths& paths, const std::vector<std::string>& command,
                                      const Value& options);

} // namespace corral
