// The flags of "corral submit", which a script's #SBATCH lines set too.
#pragma once

#include "cli/batch/directives.h"
#include "cli/run/request_flags.h"
#include "job/batch.h"

namespace corral::cli {

class BatchFlags {
public:
    explicit BatchFlags(Flags& flags);

    /// The script's directives first, then the variables', and the command line last: later ones
    /// win.
    void apply(const Directive& directive);
    std::vector<std::string> apply(const std::vector<std::string>& command_line);

    /// After all that: works out the sizes that depend on each other.
    Request finish();

    Batch batch;
    std::vector<std::string> notices;
    bool wait = false;
    std::optional<std::string> wrap;

private:
    void add_size_flags();
    void read_gres(const std::string& text);
    void override_memory(const std::function<void()>& parse, bool from_script);

    Flags& flags_;
    RequestFlags asked_;
    std::optional<int> gpus_per_task_;
    std::optional<int> cpus_per_gpu_;
    std::optional<int> ntasks_per_gpu_;
    std::optional<int> least_cpus_;
    std::optional<Bytes> memory_per_gpu_;
};

} // namespace corral::cli
