// File names that mean something only in the client: /dev/fd/63 from <(...), /dev/stderr, /dev/tty.
#pragma once

#include "base/fd.h"
#include "job/request.h"

#include <array>
#include <set>

namespace corral::cli {

/// What the step gets in place of the client's stdin, stdout and stderr. Empty for no change.
using OwnStreams = std::array<Fd, 3>;

/// Opens those of the request's files that only this process can, and makes the request ask for
/// the client's descriptors instead.
OwnStreams take_own_streams(Request& request);

/// Those of this process's descriptors above stderr that the arguments name. Throws if there are
/// any and the step is detached, since they would not last.
std::set<int> named_descriptors(const std::vector<std::string>& command, bool detached);

} // namespace corral::cli
