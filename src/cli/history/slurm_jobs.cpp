#include "cli/history/slurm_jobs.h"

#include "base/accrue.h"
#include "base/host.h"
#include "base/program.h"
#include "base/text.h"
#include "helper/broadcast/hostlist.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>

namespace corral::cli {
namespace {

constexpr std::string_view slurm_prefix = "slurm:";
constexpr size_t most_hosts_at_once = 32;

std::vector<View> search_node(Invocation& invocation, const HistoryQuery& query) {
    NodeClient node(invocation);
    Search search;
    search.query = query;
    std::vector<View> found;
    search.run(node, [&](const View& view) { found.push_back(view); });
    return found;
}

std::vector<View> steps_on_node(Invocation& invocation, const SlurmId& id) {
    HistoryQuery query;
    query.slurm_job_id = id.job;
    std::vector<View> found = search_node(invocation, query);
    std::erase_if(found, [](const View& view) { return !view.record.id.is_step(); });
    return found;
}

/// How much a state says about the whole: one node's fault outweighs another's success.
int weight(const View& view) {
    return view.alive                              ? 4
           : view.record.state == State::Completed ? 0
           : view.record.state == State::Failed    ? 1
           : view.record.state == State::Lost      ? 3
                                                   : 2;
}

/// Use adds up, and a peak is that of the fullest node.
View merge(const std::vector<const View*>& parts, bool whole_job) {
    const View& telling = **std::max_element(
        parts.begin(), parts.end(), [](auto a, auto b) { return weight(*a) < weight(*b); });
    Record all = telling.record;
    all.usage = {};
    all.energy = {};
    all.tasks.clear();
    all.ntasks = 0;
    std::map<std::string, int> cpus_by_node;
    Value originals;
    for (const View* part : parts) {
        const Record& each = part->record;
        all.add_step(each);
        all.ntasks = whole_job ? 1 : all.ntasks + each.ntasks;
        cpus_by_node[each.node] = std::max(cpus_by_node[each.node], each.allocated_cpus);
        if (each.energy.joules) {
            accrue(all.energy.joules, each.energy.joules);
            // A job's steps overlap on a node, so only a step has a figure for its nodes.
            if (!whole_job)
                accrue(all.energy.node_joules, each.energy.node_joules);
            all.energy.source = each.energy.source;
            all.energy.gap = std::max(all.energy.gap, each.energy.gap);
        }
        if (!whole_job)
            all.tasks.insert(all.tasks.end(), each.tasks.begin(), each.tasks.end());
        if (each.start && (!all.start || each.start < all.start))
            all.start = each.start;
        all.end = std::max(all.end, each.end);
        all.elapsed = std::max(all.elapsed, each.elapsed);
        originals.push(part->json);
    }
    std::sort(all.tasks.begin(), all.tasks.end(),
              [](const TaskRecord& a, const TaskRecord& b) { return a.rank < b.rank; });
    std::vector<std::string> nodes;
    all.allocated_cpus = 0;
    for (const auto& [node, cpus] : cpus_by_node) {
        nodes.push_back(node);
        all.allocated_cpus += cpus;
    }
    all.node = broadcast::compress_hostlist(nodes);
    if (nodes.size() > 1) {
        all.cpus = {};
        if (all.reason)
            all.reason = format("{}, on {}", *all.reason, telling.record.node);
    }
    if (telling.alive)
        all.end.reset();
    if (whole_job) {
        all.id = all.id.job();
        all.slurm_step_id.reset();
        if (all.start)
            all.elapsed = all.end.value_or(wall_now()) - *all.start;
    }
    View merged(to_value(all).set("state", telling.state));
    merged.json.set("id", all.label()).set("parts", std::move(originals));
    merged.json.set("pids", parts.size() == 1 ? telling.json["pids"] : Value());
    return merged;
}

} // namespace

SlurmId SlurmId::parse(std::string_view text) {
    const auto [job, step] =
        cut(text.substr(text.starts_with(slurm_prefix) ? slurm_prefix.size() : 0), '.');
    if (!to_integer<uint32_t>(job) || text.ends_with('.'))
        fail_invalid("\"{}\" is not an id (Slurm's are like slurm:123 and slurm:123.0)",
                     text.substr(0, 64));
    return {std::string(job), step.empty() ? std::nullopt : std::optional(std::string(step))};
}

std::vector<View> merge_slurm_steps(const SlurmId& id, const std::vector<View>& steps) {
    std::vector<const View*> all;
    std::map<std::pair<std::optional<uint32_t>, std::string>, std::vector<const View*>> by_step;
    for (const View& view : steps) {
        const std::string step = view.record.slurm_step_id.value_or("");
        if (step != id.step.value_or(step))
            continue;
        all.push_back(&view);
        by_step[{to_integer<uint32_t>(step), step}].push_back(&view);
    }
    std::vector<View> merged;
    if (!id.step && !all.empty())
        merged.push_back(merge(all, true));
    for (const auto& [step, parts] : by_step)
        merged.push_back(merge(parts, false));
    return merged;
}

SlurmJobs::SlurmJobs(Invocation& invocation, Flags& flags) : invocation_(invocation) {
    flags.option("-w,--nodelist", "HOSTS", "Merge a Slurm job's records from these nodes, over ssh",
                 [this](const std::string& text) { hosts_ = broadcast::expand_hostlist(text); });
}

std::optional<std::vector<View>> SlurmJobs::find(const std::string& word) {
    const bool surely = has_hosts() || word.starts_with(slurm_prefix);
    if (!surely) {
        if (!invocation_.host.empty() || invocation_.mode == Mode::Session || !runs_slurmd() ||
            !to_integer<uint32_t>(cut(word, '.').first))
            return std::nullopt;
        // On a node of Slurm's a bare id is Slurm's too, unless a job of corral's own has it.
        if (const auto own = Id::try_parse(word)) {
            HistoryQuery query;
            query.ids = {*own};
            const std::vector<View> found = search_node(invocation_, query);
            if (!found.empty() && !found[0].record.slurm_job_id)
                return std::nullopt;
        }
    }
    const SlurmId id = SlurmId::parse(word);
    std::vector<View> merged =
        merge_slurm_steps(id, has_hosts() ? steps_everywhere(id) : steps_on_node(invocation_, id));
    if (merged.empty() && (surely || !Id::try_parse(word)))
        fail(ErrorKind::NotFound, "there is no record of Slurm's {} {} that you may read",
             id.step ? "step" : "job", id.job + (id.step ? "." + *id.step : ""));
    return merged.empty() ? std::nullopt : std::optional(std::move(merged));
}

std::vector<View> SlurmJobs::steps_everywhere(const SlurmId& id) {
    std::vector<std::vector<View>> found(hosts_.size());
    std::vector<std::string> errors(hosts_.size());
    std::atomic<size_t> next = 0;
    const auto ask_hosts = [&] {
        for (size_t i = 0; (i = next++) < hosts_.size();) {
            try {
                Invocation there({});
                there.mode = Mode::System;
                there.host = hosts_[i] == host_name() ? "" : hosts_[i];
                found[i] = steps_on_node(there, id);
            } catch (const Error& error) {
                errors[i] = error.what();
            }
        }
    };
    {
        std::vector<std::jthread> askers(std::min(hosts_.size(), most_hosts_at_once));
        for (std::jthread& asker : askers)
            asker = std::jthread(ask_hosts);
    }
    std::vector<View> all;
    for (size_t i = 0; i < hosts_.size(); ++i) {
        if (!errors[i].empty())
            complain(format("the figures leave out {}: {}", hosts_[i], errors[i]));
        incomplete_ = incomplete_ || !errors[i].empty();
        all.insert(all.end(), found[i].begin(), found[i].end());
    }
    return all;
}

int SlurmJobs::exit_status() const {
    return incomplete_ ? exit_corral_failed : 0;
}

} // namespace corral::cli
