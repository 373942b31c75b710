// Counts of what has happened to Slurm's steps in this boot, kept in /run for anyone to read.
//
// They need no daemon, since what they count is often that none was there. Each is a file that
// grows by a byte at a time.
#pragma once

#include "base/directory.h"
#include "base/duration.h"
#include "base/paths.h"

#include <optional>

namespace corral {

/// Makes it if need be, for anyone to list, whatever the umask.
Directory public_folder(const std::string& path);

class SlurmNotes {
public:
    enum class Kind {
        UnguardedStep, ///< It ran without a keeper.
        LostStep,
        SilentController, ///< A job's record was written without slurmctld's word on its end.
        MissedEpilog,     ///< A job ended while slurmd had not loaded the plugin.
        Epilog,           ///< Counted only once: slurmd runs the plugin's epilog.
    };
    struct Count {
        int64_t total = 0;
        std::optional<Usec> latest;

        /// Whether it still counts as a fault.
        bool is_recent() const { return latest > wall_now() - 24h; }
    };

    explicit SlurmNotes(const Paths& paths) : runtime_(paths.runtime) {}

    /// Never throws.
    void add(Kind kind) const;
    Count count(Kind kind) const;
    /// Whether a step of that job ran without a keeper. It says so only once.
    bool take_missed(const std::string& job_id) const;

    // Other notes, which are texts.
    std::string path_of(const std::string& name) const { return runtime_ + "/slurm/" + name; }
    void write(const std::string& name, std::string_view text) const;

private:
    std::string runtime_;
};

} // namespace corral
