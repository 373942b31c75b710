// Finds a job by Slurm's id: on this node, on many, or in Slurm's database.
#pragma once

#include "cli/history/search.h"
#include "cli/history/slurm_merge.h"

namespace corral::cli {

class SlurmJobs {
public:
    enum class Runs { Latest, All };

    /// Adds -w.
    SlurmJobs(Invocation& invocation, Flags& flags);

    bool has_hosts() const { return !hosts_.empty(); }
    /// As merge_slurm_steps(), and says on stderr if the answer is partial. Nothing if the word
    /// means an id of corral's own.
    std::optional<std::vector<View>> find(const std::string& word, Runs runs = Runs::Latest);
    /// 125 if some host did not answer, or an answer is partial.
    int exit_status() const;

private:
    bool may_be_slurms(const std::string& word);
    std::vector<View> find_on_hosts(const SlurmId& id);
    std::vector<View> find_without_hosts(const SlurmId& id, bool surely);
    std::vector<View> find_in_database(const SlurmId& id);
    void report_if_partial(const std::vector<View>& merged);

    Invocation& invocation_;
    std::vector<std::string> hosts_;
    std::optional<std::string> jobs_nodes_; ///< Of the id at hand, if Slurm's database told.
    bool incomplete_ = false;
};

} // namespace corral::cli
