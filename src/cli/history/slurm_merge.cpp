#include "cli/history/slurm_merge.h"

#include "base/accrue.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/history/timeline.h"

#include <algorithm>
#include <map>

namespace corral::cli {
namespace {

using Parts = std::vector<const View*>;

/// One run of one job.
struct SlurmRun {
    Parts jobs; ///< None if an earlier release recorded it, which had only steps.
    std::map<std::pair<std::optional<uint32_t>, std::string>, Parts> steps;
};

/// How much a state says about the whole: one node's fault outweighs another's success, and
/// Slurm's own word outweighs what a node made of its steps.
int weight(const View* view) {
    const State state = view->record.state;
    const int badness = state == State::Completed ? 0 : state == State::Failed ? 1 : 2;
    return view->alive                ? 7
           : state == State::Lost     ? 6
           : view->record.slurm.state ? 3 + badness
                                      : badness;
}

const View& most_telling(const Parts& parts) {
    return **std::ranges::max_element(parts, {}, weight);
}

/// Gives `all` the parts' figures, GPUs and span of time.
void add_up(Record& all, const Parts& parts) {
    SlurmSummary sum;
    all.gpus.clear();
    for (const View* part : parts) {
        const Record& each = part->record;
        sum.add(SlurmSummary::of(each));
        all.gpus.insert(all.gpus.end(), each.gpus.begin(), each.gpus.end());
        if (each.start && (!all.start || each.start < all.start))
            all.start = each.start;
        if (all.output_files.empty())
            all.output_files = each.output_files;
        if (each.unmeasured && !all.unmeasured)
            all.unmeasured = each.unmeasured;
        all.end = std::max(all.end, each.end);
        all.elapsed = std::max(all.elapsed, each.elapsed);
    }
    sum.apply(all);
    if (most_telling(parts).alive)
        all.end.reset();
}

View view_of(const Record& record, const std::string& state, int found, std::optional<int> wanted) {
    View view(to_value(record).set("state", state));
    view.json.set("id", record.label()).set("partial", found < wanted || record.unmeasured);
    return view;
}

void draw_timeline(Record& all, const Parts& steps) {
    std::vector<const Record*> records;
    for (const View* step : steps)
        records.push_back(&step->record);
    if (all.start && all.end && (records.size() > 1 || !all.samples))
        all.samples = merge_timelines(records, *all.start, *all.end);
}

/// Of the same job or step on each node. With `steps_as_job`, of all of a job's steps instead.
/// Its timeline is that of `steps`.
View merge(const Parts& parts, const Parts& steps, bool steps_as_job = false) {
    const View& telling = most_telling(parts);
    Record all = telling.record;
    add_up(all, parts);
    draw_timeline(all, steps);
    all.tasks.clear();
    all.ntasks = 0;
    std::map<std::string, int> cpus_by_node;
    Value originals;
    for (const View* part : parts) {
        const Record& each = part->record;
        cpus_by_node[each.node] = std::max(cpus_by_node[each.node], each.allocated_cpus);
        all.ntasks += each.ntasks;
        all.tasks.insert(all.tasks.end(), each.tasks.begin(), each.tasks.end());
        all.slurm.member_count = std::max(all.slurm.member_count, each.slurm.member_count);
        originals.push(part->json);
    }
    std::ranges::sort(all.tasks, {}, &TaskRecord::rank);
    std::vector<std::string> nodes;
    all.allocated_cpus = 0;
    for (const auto& [node, cpus] : cpus_by_node) {
        nodes.push_back(node);
        all.allocated_cpus += cpus;
    }
    all.node = compress_hostlist(nodes);
    if (nodes.size() > 1)
        all.cpus = {};
    if (nodes.size() > 1 && all.reason && !all.slurm.state)
        all.reason = format("{}, on {}", *all.reason, telling.record.node);
    if (steps_as_job) {
        all.id = all.id.job();
        all.slurm_step_id.reset();
        all.tasks.clear();
        all.energy.node_joules.reset(); // The steps overlap.
        if (all.start)
            all.elapsed = all.end.value_or(wall_now()) - *all.start;
    }
    if (!all.id.is_step())
        all.ntasks = 1;
    const int found = static_cast<int>(nodes.size());
    View merged = view_of(all, telling.state, found, all.slurm.node_count);
    merged.json.set("nodes_counted", found).set("parts", std::move(originals));
    if (parts.size() == 1)
        merged.live = telling.live;
    const Value live = to_value(merged.live);
    for (const char* key : {"pids", "gpu_percent", "gpu_memory_bytes", "gpu_use", "gpu_idle_usec"})
        merged.json.set(key, live[key]);
    return merged;
}

/// A step may have ended before its job's keeper knew which member or run the job is.
std::vector<View> with_facts_of_their_jobs(std::vector<View> records) {
    std::erase_if(records, [](const View& view) {
        return !view.record.id.is_step() && view.record.slurm_step_id;
    });
    std::map<std::pair<std::string, Id>, const Record*> jobs;
    for (const View& view : records)
        if (!view.record.id.is_step())
            jobs[{view.record.node, view.record.id}] = &view.record;
    for (View& view : records)
        if (const auto job = jobs.find({view.record.node, view.record.id.job()});
            view.record.id.is_step() && job != jobs.end())
            view.record.join_slurm_job(*job->second);
    return records;
}

void add_run(std::vector<View>& merged, const SlurmRun& run, bool with_job) {
    Parts steps;
    for (const auto& [name, parts] : run.steps)
        steps.insert(steps.end(), parts.begin(), parts.end());
    if (with_job)
        merged.push_back(merge(run.jobs.empty() ? steps : run.jobs, steps, run.jobs.empty()));
    for (const auto& [name, parts] : run.steps)
        merged.push_back(merge(parts, parts));
}

/// Its figures cover every run, and its state the last run of each member.
View total_of(const SlurmId& id, const std::vector<View>& merged) {
    std::optional<int> wanted;
    Parts runs;
    std::map<std::string, const View*> latest;
    for (const View& view : merged)
        if (!view.record.id.is_step())
            latest[*view.record.slurm_job_id] = runs.emplace_back(&view);
    Parts members;
    for (const auto& [raw_id, member] : latest)
        members.push_back(member);

    const View& telling = most_telling(members);
    Record all = telling.record;
    add_up(all, runs);
    all.allocated_cpus = 0;
    std::vector<std::string> nodes;
    for (const View* member : members) {
        all.allocated_cpus += member->record.allocated_cpus;
        wanted = std::max(wanted, member->record.slurm.member_count);
        nodes.push_back(member->record.node);
    }
    // The mean, so that times the CPUs it is still the CPU time that was allocated.
    Usec allocated{};
    for (const View* run : runs)
        allocated += run->record.elapsed.value_or(0us) * run->record.allocated_cpus;
    all.elapsed = allocated / std::max(all.allocated_cpus, 1);
    std::erase(nodes, "");
    all.node = nodes.empty() ? "" : compress_hostlist(expand_hostlist(join(nodes, ",")));
    if (all.reason)
        all.reason = format("{}: {}", telling.record.label(), *all.reason);
    all.slurm_job_id = id.job;
    all.slurm = {};
    all.slurm.member_count = wanted;
    all.restarts = 0;
    all.cpus = {};
    all.suspended = std::nullopt;
    all.memory_limit = std::nullopt;
    all.samples.reset();
    all.findings.reset();
    all.output_files.clear();

    const int found = static_cast<int>(members.size());
    View total = view_of(all, telling.state, found, wanted);
    if (std::ranges::any_of(members, [](const View* each) { return each->is_partial(); }))
        total.json.set("partial", true);
    total.json.set("members_counted", found);
    return total;
}

void put_total_first(const SlurmId& id, std::vector<View>& merged) {
    const auto is_member = [&](const View& view) { return view.record.slurm.leader() == id.job; };
    if (!id.task && !id.offset && !id.step && !id.run && std::ranges::any_of(merged, is_member))
        merged.insert(merged.begin(), total_of(id, merged));
}

/// Members in their own order, which for an array is not that of their ids.
auto order_of(const Record& record) {
    const auto& place =
        record.slurm.array_task_id ? record.slurm.array_task_id : record.slurm.het_job_offset;
    return std::tuple(to_integer<uint32_t>(place.value_or("")), record.slurm_job_id,
                      record.restarts);
}

} // namespace

std::vector<View> merge_slurm_steps(const SlurmId& id, const std::vector<View>& records) {
    const std::vector<View> known = with_facts_of_their_jobs(records);
    std::map<decltype(order_of(Record())), SlurmRun> runs;
    for (const View& view : known) {
        const std::optional<std::string>& step = view.record.slurm_step_id;
        if (!id.covers(view.record) || (id.step && step != id.step))
            continue;
        SlurmRun& run = runs[order_of(view.record)];
        (step ? run.steps[{to_integer<uint32_t>(*step), *step}] : run.jobs).push_back(&view);
    }
    std::vector<View> merged;
    for (const auto& [order, run] : runs)
        add_run(merged, run, !id.step);
    put_total_first(id, merged);
    return merged;
}

View view_of_row(const SlurmsRow& row) {
    const Record& record = row.record;
    const std::string& slurms = record.slurm.state.value();
    const std::string state = row.ended               ? name_of(record.state)
                              : slurms == "PENDING"   ? "pending"
                              : slurms == "SUSPENDED" ? "suspended"
                                                      : "running";
    View view = view_of(record, state, row.nodes_counted, record.slurm.node_count);
    view.json.set("nodes_counted", row.nodes_counted);
    return view;
}

std::vector<View> merge_slurm_rows(const SlurmId& id, const std::vector<SlurmsRow>& rows) {
    std::vector<View> merged;
    for (const SlurmsRow& row : rows)
        if (id.covers(row.record))
            merged.push_back(view_of_row(row));
    std::ranges::sort(merged, {}, [](const View& view) { return order_of(view.record); });
    put_total_first(id, merged);
    return merged;
}

View total_of_runs(const std::vector<View>& runs) {
    Parts parts;
    for (const View& run : runs)
        parts.push_back(&run);
    Record all = runs.back().record;
    add_up(all, parts);
    all.elapsed = all.suspended = all.time_limit = std::nullopt;
    all.samples.reset();
    all.findings.reset();
    all.gpus = runs.back().record.gpus;
    all.usage.cpu_stall = all.usage.memory_stall = all.usage.io_stall = std::nullopt;
    bool is_partial = std::ssize(runs) <= all.restarts;
    for (const View& run : runs) {
        accrue(all.elapsed, run.record.elapsed);
        accrue(all.suspended, run.record.suspended);
        is_partial = is_partial || run.is_partial();
    }
    View total = view_of(all, runs.back().state, 0, {});
    total.json.set("partial", is_partial);
    return total;
}

bool is_slurm_total(const View& view) {
    return !view.json["members_counted"].is_null();
}

void keep_latest_runs(std::vector<View>& merged) {
    std::map<std::optional<std::string>, int> latest;
    for (const View& view : merged)
        latest[view.record.slurm_job_id] =
            std::max(latest[view.record.slurm_job_id], view.record.restarts);
    std::erase_if(merged, [&](const View& view) {
        return !is_slurm_total(view) && view.record.restarts < latest[view.record.slurm_job_id];
    });
}

std::string describe_part(const View& merged) {
    if (!merged.is_partial())
        return {};
    const SlurmFacts& facts = merged.record.slurm;
    if (!lacks_nodes(merged))
        return merged.record.unmeasured.value_or("they cover some of its jobs' nodes");
    return is_slurm_total(merged)
               ? format("they cover {} of its {} jobs", merged.json["members_counted"].integer(),
                        *facts.member_count)
               : format("they cover {} of its {} nodes", merged.json["nodes_counted"].integer(),
                        *facts.node_count);
}

bool lacks_nodes(const View& merged) {
    const SlurmFacts& facts = merged.record.slurm;
    return is_slurm_total(merged) ? merged.json["members_counted"].integer() < facts.member_count
                                  : merged.json["nodes_counted"].integer() < facts.node_count;
}

} // namespace corral::cli
