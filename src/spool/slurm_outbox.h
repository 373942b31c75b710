// What corral has yet to tell slurmctld: a file for each request, which corral-slurm-agent carries
// out and removes. systemd starts it whenever there is one, so posting needs no daemon.
//
// What corral has found holds only for this boot, and waits in /run, where it needs no disk. An
// administrator's order waits on the disk.
#pragma once

#include "base/directory.h"
#include "base/duration.h"
#include "base/paths.h"

#include <array>

namespace corral {

struct Record;

enum class SlurmDeed {
    Tell,    ///< Writes the text to a job's log.
    EndStep, ///< The same, and then cancels the step.
    EndJob,
    Drain,
    Resume,
    Review, ///< Lifts corral's own drain if the node has been resumed in Slurm.
};

constexpr auto names_of(SlurmDeed) {
    return std::to_array<std::string_view>(
        {"tell", "end-step", "end-job", "drain", "resume", "review"});
}

enum class SlurmAsker { Corral, Doctor, Administrator };

constexpr auto names_of(SlurmAsker) {
    return std::to_array<std::string_view>({"corral", "doctor", "administrator"});
}

struct SlurmRequest {
    SlurmDeed deed = SlurmDeed::Tell;
    SlurmAsker by = SlurmAsker::Corral;
    std::string text = {};
    Usec time = wall_now();
    // Of one that is about a job.
    std::string job_id = {};
    std::string step_id = {};
    uid_t uid = 0;
    /// Which run it is, if slurmctld has said.
    std::optional<int> restarts = {};

    /// For the log of that job or step.
    static SlurmRequest about(const Record& kept, SlurmDeed deed, std::string text);
    bool sets_node() const { return deed == SlurmDeed::Drain || deed == SlurmDeed::Resume; }

    static void fields(auto& self, auto&& visit) {
        visit("deed", self.deed);
        visit("by", self.by);
        visit("text", self.text);
        visit("time_usec", self.time);
        visit("job_id", self.job_id);
        visit("step_id", self.step_id);
        visit("uid", self.uid);
        visit("restarts", self.restarts);
    }
};

class SlurmOutbox {
public:
    explicit SlurmOutbox(Paths paths) : paths_(std::move(paths)) {}

    /// Whether this is a compute node of Slurm's, with the agent installed.
    bool is_served() const;
    /// Does nothing unless it is served. Never throws.
    void post(const SlurmRequest& request) const;

    struct Waiting {
        std::string path;
        SlurmDeed deed;
    };
    /// The oldest first. Anyone may list them, and only root read them.
    std::vector<Waiting> waiting() const;
    /// A descriptor that can be read once a request has come or gone.
    Fd watch() const;

    /// Why requests wait, as the agent last found; empty if nothing is wrong.
    std::string trouble() const;
    void set_trouble(const std::string& text) const;
    /// Why the last drain or resumption left Slurm's node as it was; empty if it did not.
    std::string remark() const;
    void set_remark(const std::string& text) const;

private:
    std::array<std::string, 2> folders() const;

    Paths paths_;
};

} // namespace corral
