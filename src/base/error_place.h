// Says where an error arose: in which file, line or flag.
#pragma once

#include "base/error.h"

namespace corral {

/// Gives what the work gives. Its error gets "PLACE: " before the message, unless the place is
/// empty, and keeps its type, kind and code.
template <class Work>
decltype(auto) with_place(std::string_view place, Work&& work) {
    try {
        return work();
    } catch (Error& error) {
        std::runtime_error& message = error;
        if (!place.empty())
            message = std::runtime_error(format("{}: {}", place, error.what()));
        throw;
    }
}

} // namespace corral
