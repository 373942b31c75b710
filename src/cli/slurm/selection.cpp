#include "cli/slurm/selection.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/history/search.h"
#include "job/slurm_words.h"

#include <unistd.h>

#include <algorithm>
#include <map>

namespace corral::cli::slurm {

JobSpec JobSpec::parse(std::string_view text, std::string_view complaint) {
    const auto [whole, step] = cut(text, '.');
    const auto [number, indices] = cut(whole, '_');
    const auto job = to_integer<int64_t>(number);
    const bool bracketed = indices.starts_with('[') && indices.ends_with(']');
    const bool known_step = whole.size() == text.size() || to_integer<unsigned>(step) ||
                            step == "batch" || step == "extern" || step == "interactive";
    if (!(job > 0) || !known_step ||
        (number.size() < whole.size() && !bracketed && indices != "*" &&
         !to_integer<unsigned>(indices)))
        fail_invalid("{} {}", complaint, ellipsize(printable(text), 64));
    JobSpec spec{std::string(text), Id(*job), {}, {}};
    if (!indices.empty() && indices != "*")
        spec.tasks =
            ArraySpec::parse(bracketed ? indices.substr(1, indices.size() - 2) : indices).indices;
    if (!step.empty())
        spec.step = step;
    return spec;
}

std::optional<Row> JobSpec::part_of(Row row) const {
    const Record& record = *row.record;
    if (step && row.is_step() && slurm_step_name(record) != *step)
        return std::nullopt;
    if (!tasks)
        return row;
    if (!row.tasks)
        return record.array_index && tasks->has(*record.array_index) ? std::optional(row)
                                                                     : std::nullopt;
    row.tasks = *tasks & *row.tasks;
    row.single = row.tasks->size() == 1;
    return row.tasks->empty() ? std::nullopt : std::optional(row);
}

Id JobSpec::first_id() const {
    return tasks ? job.step(0).command(tasks->front()) : job;
}

std::vector<JobSpec> parse_specs(const std::vector<std::string>& words,
                                 std::string_view complaint) {
    std::vector<JobSpec> specs;
    for (const std::string& piece : split_ids(words))
        if (!trim(piece).empty())
            specs.push_back(JobSpec::parse(trim(piece), complaint));
    return specs;
}

std::vector<std::string> values_of(const Arguments& given, std::string_view name) {
    std::vector<std::string> values;
    for (const Given& each : given.options)
        if (each.name == name && each.value != "true")
            values.push_back(each.value);
    return values;
}

SlurmSelection::SlurmSelection(const Arguments& given) {
    const auto by = [&](std::vector<std::string> wanted, std::string (*text)(const Row&)) {
        if (!wanted.empty())
            require([texts = std::move(wanted), text](const Row& row) {
                return std::ranges::count(texts, text(row)) > 0;
            });
    };
    by(given.list("account"),
       [](const Row& row) { return row.record->labels.account.value_or(""); });
    names = given.list("name");
    by(given.list("partition"), [](const Row& row) { return row.partition(); });
    by(given.list("qos"),
       [](const Row& row) { return row.record->labels.qos.value_or(default_qos); });
    by(given.list("reservation"),
       [](const Row& row) { return row.record->labels.reservation.value_or(""); });
    by(given.list("wckey"), [](const Row& row) { return row.flag("wckey"); });
    by(given.list("constraints"),
       [](const Row& row) { return row.record->labels.constraint.value_or(""); });
    if (const auto wanted = given.list("licenses"); !wanted.empty())
        require([wanted](const Row& row) {
            return std::ranges::any_of(
                split(row.record->labels.licenses.value_or(""), ','), [&](const std::string& each) {
                    return std::ranges::count(wanted, cut(each, ':').first) > 0;
                });
        });
    if (const auto nodes = given.last("nodelist"); nodes && nodes != "localhost")
        by(expand_hostlist(*nodes), [](const Row& row) { return row.node(); });
    if (given.has("me"))
        users = std::set{getuid()};
    for (const std::string& name : given.list("user")) {
        try {
            add_user(name);
        } catch (const Error&) {
            unknown_users.push_back(name);
        }
    }
    bool all_states = false;
    for (const std::string& name : given.list("state")) {
        by_state_ = true;
        if (const auto state = find_state(name))
            states.insert(*state);
        else if (!(all_states |= lowercase(name) == "all"))
            fail_invalid("Invalid job state specified: {}", name);
    }
    if (all_states)
        states.clear();
}

void SlurmSelection::set_specs(const std::vector<JobSpec>& specs) {
    for (const JobSpec& spec : specs)
        specs_.emplace(spec.job, spec);
    if (!specs.empty() && specs_.count(specs[0].job) == specs_.size())
        only_job = specs[0].job;
}

std::vector<const JobSpec*> SlurmSelection::specs_about(const Row& row) const {
    std::vector<const JobSpec*> about;
    for (const Id& job : std::set{row.array_job(), row.record->id.job()})
        for (auto [each, end] = specs_.equal_range(job); each != end; ++each)
            if (job == row.array_job() || !each->second.tasks)
                about.push_back(&each->second);
    return about;
}

bool SlurmSelection::names_whole_job(const Row& job) const {
    return specs_.empty() || std::ranges::any_of(specs_about(job), [&](const JobSpec* spec) {
               return !spec->step && spec->part_of(job);
           });
}

bool SlurmSelection::has_filters() const {
    return Selection::has_filters() || !conditions_.empty() || by_state_;
}

bool SlurmSelection::admits(const Row& job) const {
    return Selection::admits(*job.record) && (states.empty() || states.contains(job.state())) &&
           std::ranges::all_of(conditions_, [&](const Condition& holds) { return holds(job); });
}

std::optional<Row> SlurmSelection::named_part(Row row) const {
    if (specs_.empty())
        return row;
    std::optional<Row> named;
    for (const JobSpec* spec : specs_about(row)) {
        auto part = spec->part_of(row);
        if (part && (!part->tasks || !spec->tasks))
            return part;
        if (part && named) {
            named->tasks = *named->tasks | *part->tasks;
            named->single = named->tasks->size() == 1;
        } else if (part) {
            named = part;
        }
    }
    return named;
}

void each_current_row(NodeClient& node, const SlurmSelection& selection, bool ended,
                      const std::function<void(Row&&)>& each) {
    Id admitted;
    const auto add = [&](View&& view) {
        auto row = row_of(std::move(view));
        if (row)
            row = selection.named_part(std::move(*row));
        if (!row || (row->is_step() ? row->record->id.job() != admitted : !selection.admits(*row)))
            return;
        admitted = row->record->id.job();
        each(std::move(*row));
    };
    // First what is alive: what ends in between is then found twice, rather than not at all.
    NodeClient::Filter filter = selection.listing();
    filter.mine = selection.users == std::set{getuid()};
    filter.waiting = selection.states.empty() || selection.states.contains("PENDING");
    std::set<Id> alive;
    node.list(filter, [&](View&& view) {
        if (ended)
            alive.insert(view.record.id.job());
        // Once nothing of an array waits, its row is of the elements that were cancelled.
        if (ended || !view.record.array || view.state == "pending")
            add(std::move(view));
    });
    if (!ended)
        return;
    Search search;
    search.alive = false;
    search.brief = true;
    search.query.since = wall_now() - ended_jobs_stay;
    search.query.jobs_only = true;
    if (selection.only_job)
        search.query.ids = {*selection.only_job};
    // A run that is followed by another is not the job's state.
    std::optional<View> last_run;
    search.run(node, [&](View&& view) {
        if (alive.contains(view.record.id))
            return;
        if (last_run && last_run->record.id != view.record.id)
            add(std::move(*last_run));
        last_run = std::move(view);
    });
    if (last_run)
        add(std::move(*last_run));
}

std::vector<Row> current_rows(NodeClient& node, const SlurmSelection& selection, bool ended) {
    std::vector<Row> rows;
    each_current_row(node, selection, ended, [&](Row&& row) { rows.push_back(std::move(row)); });
    std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.record->id.job(); });
    return rows;
}

} // namespace corral::cli::slurm
