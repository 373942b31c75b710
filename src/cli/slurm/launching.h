// What sbatch, srun and salloc share beyond their flags.
#pragma once

#include "cli/run/narrator.h"
#include "cli/slurm/job_options.h"

namespace corral::cli::slurm {

/// Tells of a job that waits, and of --test-only, as Slurm's commands do.
class SlurmNarrator : public Narrator {
public:
    explicit SlurmNarrator(const Arguments& given) : quiet_(given.has("quiet")) {}

    void waiting(const Id& step, const std::string& reason) override;
    void starting(const Id& step) override;
    void foretold(const Id& job, std::optional<Usec> start, const Request& request) override;

protected:
    void say(std::string_view message) const;
    bool has_waited() const { return has_waited_; }

private:
    bool quiet_;
    bool has_waited_ = false;
};

/// Sets corral's flags, and makes the request one in Slurm's manner.
void take_job_options(Launching command, const Arguments& given, Flags& flags, RequestFlags& asked);

/// The job that this process is in, by Slurm's variable or else by corral's. Empty if none.
std::string own_job(const Invocation& invocation);

} // namespace corral::cli::slurm
