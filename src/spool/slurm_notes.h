// Counts of what has happened to Slurm's steps in this boot, kept in /run for anyone to read.
//
// They need no daemon, since what they count is often that none was there. Each is a file that
// grows by a byte at a time.
#pragma once

#include "base/duration.h"
#include "base/paths.h"

#include <optional>

namespace corral {

class SlurmNotes {
public:
    enum class Kind {
        UnguardedStep, ///< It ran without a keeper.
        LostStep,
        SilentController, ///< A job's record was written without slurmctld's word on its end.
        Epilog,           ///< Counted only once: slurmd runs the plugin's epilog.
    };
    struct Count {
        int64_t total = 0;
        std::optional<Usec> latest;

        /// Whether it still counts as a fault.
        bool is_recent() const { return latest > wall_now() - 24h; }
    };

    explicit SlurmNotes(const Paths& paths) : folder_(paths.runtime + "/slurm") {}

    /// Never throws.
    void add(Kind kind) const;
    Count count(Kind kind) const;

private:
    std::string path_of(Kind kind) const;

    std::string folder_;
};

} // namespace corral
