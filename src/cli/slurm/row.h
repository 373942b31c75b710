// A job or step as Slurm would show it: its id, state, reason and size in Slurm's words.
#pragma once

#include "cli/node_client.h"
#include "cli/slurm/figures.h"
#include "job/index_set.h"

namespace corral::cli::slurm {

/// Of a job without --nice.
inline constexpr int usual_priority = 10'000;

struct Row {
    /// For an array, `tasks` are those of its elements that the row stands for.
    explicit Row(std::shared_ptr<const View> shown, std::optional<IndexSet> some = {});

    /// Makes the row of an array's waiting elements that of one of them.
    void narrow_to(int index);

    /// "7", "7_2", "7_[3-9%2]", "7.batch", "7_2.0".
    std::string id() const;
    /// "7", "7.batch": by an element's own number.
    std::string raw_id() const;
    /// What a command names to act on just this.
    Target target() const { return {record->id, tasks}; }
    Id array_job() const { return record->array_job.value_or(record->id.job()); }
    /// "2", or "3-9%2"; nothing outside an array.
    std::optional<std::string> array_tasks() const;
    /// Arrays are in the order of their indices, and a job comes before its steps.
    using Order = std::tuple<Id, bool, std::optional<int>, int, Id>;
    Order order() const {
        return Order(array_job(), !record->array_index, record->array_index, record->restarts,
                     record->id);
    }

    /// "PENDING", "OUT_OF_MEMORY".
    std::string state() const;
    std::string reason() const;
    /// "3:0", code and signal.
    std::string exit_code() const;
    /// "(hidden)" if it is another user's.
    std::string name() const;
    /// With a script's full path; "(null)" if it has none.
    std::string command() const;
    std::string partition() const;
    /// Empty until it has started.
    std::string node() const;

    const Asked& asked() const;
    /// One of Asked::other_flags.
    std::string flag(std::string_view name, const char* absent = "") const;
    /// "BEGIN", "END": each once, in Slurm's order.
    std::vector<std::string> mail_types() const;
    /// "gres/gpu:2", or empty.
    std::string gpus_per_node() const;
    std::optional<Usec> least_time() const;
    bool is_step() const { return record->id.is_step(); }
    bool is_pending() const { return view->state == "pending"; }
    bool is_batch() const { return record->job_kind == JobKind::Batch; }
    bool is_hidden() const { return record->command.empty(); }
    std::optional<Usec> start() const { return tasks ? std::nullopt : record->start; }
    Usec elapsed() const { return start() ? record->elapsed.value_or(0us) : 0us; }
    /// What has happened, or else what is expected.
    std::optional<Usec> expected_start() const;
    std::optional<Usec> expected_end() const;
    std::optional<Usec> eligible() const;
    int64_t nice() const { return view->waiting.nice; }
    std::vector<pid_t> pids() const { return view->live.pids.value_or(std::vector<pid_t>()); }
    /// Only --nice, a hold and being put first show in it; users' turns do not.
    int64_t priority() const;

    /// What it was given, or until then what it asks for.
    int cpus() const;
    int least_cpus() const;
    std::optional<Bytes> gpu_share() const;
    /// Slurm's name for what it has of GPUs, and how many of those.
    const char* gres() const { return gpu_share() ? "shard" : "gpu"; }
    int gpus() const;
    std::optional<Bytes> memory() const;
    /// "cpu=2,mem=4G,node=1,billing=2,gres/gpu=1".
    std::string resources(const Units& units = {}) const;
    /// Where that stream of a batch script goes, with the pattern filled in.
    std::string file(std::string Asked::*stream) const;

    std::shared_ptr<const View> view;
    const Record* record;
    std::optional<IndexSet> tasks;
    /// The tasks are one, and it is shown as an element, without brackets.
    bool single = false;
};

/// Nothing for what Slurm has no row for, such as a sweep's command. An array has one for the
/// elements that never had a job.
std::optional<Row> row_of(View&& view);
std::vector<int> members_of(const IndexSet& indices);

/// "7", "7_2", "7_[3-9]".
std::string label_of(const Target& target);

/// "PD" for "PENDING".
std::string state_code(std::string_view state);
/// The state that a name or a code, in any case, stands for.
std::optional<std::string> find_state(std::string_view text);
/// What it still waits for, as in "afterok:6_*(unfulfilled)", or "(null)".
std::string describe_dependency(const Row& row, NodeClient& node);

} // namespace corral::cli::slurm
