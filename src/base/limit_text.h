// Limits as people type them, in settings and in flags alike.
#pragma once

#include "base/duration.h"

#include <optional>

namespace corral {

/// "infinity", "infinite" or "unlimited", in any case.
bool means_no_limit(std::string_view text);

/// Whether it is a number without a unit.
bool is_bare_number(std::string_view text);

/// As parse_time_span(), but a bare number has that unit, like "s" or "min". Nothing for no limit,
/// which 0 means too.
std::optional<Usec> parse_span_limit(std::string_view text, std::string_view bare_unit);

} // namespace corral
