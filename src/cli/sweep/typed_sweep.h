// How a sweep was asked for. Its record keeps that after its feeder's arguments.
#pragma once

#include "job/record.h"

namespace corral::cli {

inline constexpr std::string_view feeder_program = "corral-sweep";

struct TypedSweep {
    /// Nothing unless the record is of a sweep, or of its job.
    static std::optional<TypedSweep> of(const Record& record);
    void append_to(std::vector<std::string>& feeder) const;

    std::string folder; ///< Empty if the record does not have it, or the arguments, whole.
    std::vector<std::string> arguments;
};

} // namespace corral::cli
