// Sums of figures that may not have been measured.
#pragma once

#include <optional>

namespace corral {

/// The total stays null until a part is known.
template <class T>
void accrue(std::optional<T>& total, const std::optional<T>& part) {
    if (part)
        total = total.value_or(T{}) + *part;
}

} // namespace corral
