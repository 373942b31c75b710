// Turns a request into the job and step that a keeper is given.
#pragma once

#include "jobs/entry.h"
#include "protocol/messages.h"
#include "protocol/slurm.h"

namespace corral {

/// The queue stores it whole for a job that waits.
struct Submission {
    uid_t uid = static_cast<uid_t>(-1);
    std::vector<std::string> command;
    Request request;
    std::optional<Batch> batch = {};
    /// Set if Slurm launches it, and corral only keeps it.
    std::optional<slurm::Registration> slurm = {};
    std::vector<Gpu> slurm_gpus = {};

    static void fields(auto& self, auto&& visit) {
        visit("uid", self.uid);
        visit("command", self.command);
        visit("request", self.request);
        visit("batch", self.batch);
    }
};

// Each reads the arguments of a call on the bus, and throws if they make no sense.
Submission read_launch(uid_t uid, const Value& command, const Value& options, bool has_client);
Submission read_batch(uid_t uid, const Value& options);
/// Takes the options of either.
Submission read_forecast(uid_t uid, const Value& options);
Submission read_slurms(const Value& command, const Value& options);

/// Picks one of a list of partitions. Throws if the node has none of them, or lacks the features.
void fit_to_node(Labels& labels, const NodeConfig& config);
/// Settles a new job's partition, and whether it can have mail. Throws if the node does not have
/// the partition or the features, or the array is too large.
void fit_to_node(Submission& submission, const NodeConfig& config);
/// Throws if the node has no GPU of the type. In a script or in Slurm's commands, which may come
/// from another site, such a type stands for any.
void fit_gpu_type(Submission& submission, const std::vector<Gpu>& all);
Demand demand_of(const Submission& submission, const UserLimits& limits, const NodeConfig& config);

/// A job, not yet admitted unless it is Slurm's.
Status describe_job(const Id& id, const Submission& submission, std::optional<Usec> time_limit);
message::AddStep describe_step(const Id& id, Submission submission, const Status& job);
/// Slurm numbers a node's GPUs in the order of their device files.
std::vector<Gpu> slurms_gpus(const slurm::Registration& step, const std::vector<Gpu>& all);

/// The queue's entry for a job that has no keeper yet, and will be stored.
Entry describe_entry(const Status& job, const Submission& submission, bool has_client);
/// A stored job as it stands now. `origin` is the entry itself, or the array of an element.
Status describe_waiting(const Entry& entry, const Entry& origin);
/// Brings a stored request up to date with its entry, for a launch.
void apply_entry(Submission& submission, const Entry& entry, const Entry& origin);

} // namespace corral
