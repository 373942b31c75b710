// What corral knows of the slurmd on this node.
#pragma once

#include "base/duration.h"
#include "base/paths.h"

#include <optional>

namespace corral {

/// As its steps have told corrald in this boot.
struct SlurmdFacts {
    std::string node;
    std::string slurm_conf;
    Usec first_step{}; ///< When the first of them came.

    static std::optional<SlurmdFacts> load(const Paths& paths);
    void store(const Paths& paths) const;

    static void fields(auto& self, auto&& visit) {
        visit("node", self.node);
        visit("slurm_conf", self.slurm_conf);
        visit("first_step_usec", self.first_step);
    }
};

/// Takes a plugin's file name. Nothing if it cannot be told, as by anyone but root.
std::optional<bool> slurmd_has_loaded(const std::string& plugin);

} // namespace corral
