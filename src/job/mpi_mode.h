// --mpi: which protocol a step's MPI library may use to find its ranks.
#pragma once

#include "base/enum_names.h"
#include "base/text.h"

namespace corral {

enum class MpiMode { Auto, Pmix, Pmi1, None };

constexpr auto names_of(MpiMode) {
    return std::to_array<std::string_view>({"auto", "pmix", "pmi1", "none"});
}

/// Also takes srun's pmix_vN, and its pmi2, which is how srun is told to serve MPICH's PMI-1.
inline MpiMode parse_mpi_mode(std::string_view text) {
    constexpr std::string_view versioned = "pmix_v";
    if (text.starts_with(versioned) && to_integer<unsigned>(text.substr(versioned.size())))
        return MpiMode::Pmix;
    return text == "pmi2" ? MpiMode::Pmi1 : parse_enum<MpiMode>(text);
}

} // namespace corral
