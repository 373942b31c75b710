#include "cli/slurm/selection.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/describe.h"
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

bool JobSpec::is_about(const Row& row) const {
    return row.array_job() == job || (!tasks && row.record->id.job() == job);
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
    row.tasks = tasks->where([&](int index) { return row.tasks->has(index); });
    row.single = row.tasks->size() == 1;
    return row.tasks->empty() ? std::nullopt : std::optional(row);
}

std::vector<Id> JobSpec::ids() const {
    std::vector<Id> all;
    if (!tasks)
        return {job};
    for (const int index : members_of(*tasks))
        all.push_back(job.step(0).command(index));
    return all;
}

std::vector<JobSpec> parse_specs(const std::vector<std::string>& words,
                                 std::string_view complaint) {
    std::vector<JobSpec> specs;
    for (const std::string& word : words) {
        std::string piece;
        for (const std::string& part : split(word, ',')) {
            piece += part;
            if (piece.find('[') != std::string::npos && piece.find(']') == std::string::npos)
                piece += ',';
            else if (!trim(piece).empty())
                specs.push_back(JobSpec::parse(trim(std::exchange(piece, {})), complaint));
        }
        if (!trim(piece).empty())
            JobSpec::parse(piece, complaint); // Throws: its bracket is not closed.
    }
    return specs;
}

std::vector<std::string> values_of(const Arguments& given, std::string_view name) {
    std::vector<std::string> values;
    for (const Given& each : given.options)
        if (each.name == name && each.value != "true")
            values.push_back(each.value);
    return values;
}

Selection::Selection(const Arguments& given) {
    const auto by = [&](std::vector<std::string> wanted, std::string (*text)(const Row&)) {
        if (!wanted.empty())
            texts_.emplace_back(std::move(wanted), text);
    };
    by(given.list("account"),
       [](const Row& row) { return row.record->labels.account.value_or(""); });
    by(given.list("name"), [](const Row& row) { return row.record->name; });
    by(given.list("partition"), [](const Row& row) { return row.partition(); });
    by(given.list("qos"),
       [](const Row& row) { return row.record->labels.qos.value_or(default_qos); });
    by(given.list("reservation"),
       [](const Row& row) { return row.record->labels.reservation.value_or(""); });
    if (const auto nodes = given.last("nodelist"); nodes && nodes != "localhost")
        by(expand_hostlist(*nodes), [](const Row& row) { return row.node(); });
    if (given.has("me"))
        users.insert(getuid());
    for (const std::string& name : given.list("user")) {
        try {
            users.insert(parse_user(name));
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

bool Selection::names_whole_job(const Row& job) const {
    return specs.empty() || std::ranges::any_of(specs, [&](const JobSpec& spec) {
               return !spec.step && spec.is_about(job) && spec.part_of(job);
           });
}

bool Selection::has_filters() const {
    return !texts_.empty() || !users.empty() || !unknown_users.empty() || by_state_;
}

bool Selection::admits(const Row& job) const {
    const bool any_user = users.empty() && unknown_users.empty();
    return (any_user || users.contains(job.record->uid)) &&
           (states.empty() || states.contains(job.state())) &&
           std::ranges::all_of(texts_, [&](const auto& filter) {
               return std::ranges::count(filter.first, filter.second(job)) > 0;
           });
}

std::optional<Row> Selection::named_part(const Row& row) const {
    if (specs.empty())
        return row;
    std::optional<Row> named;
    for (const JobSpec& spec : specs) {
        auto part = spec.is_about(row) ? spec.part_of(row) : std::nullopt;
        if (part && (!part->tasks || !spec.tasks))
            return part;
        if (part && named) {
            for (const int index : members_of(*part->tasks))
                named->tasks->insert(index);
            named->single = named->tasks->size() == 1;
        } else if (part) {
            named = part;
        }
    }
    return named;
}

std::vector<Row> current_rows(NodeClient& node, const Selection& selection, bool ended) {
    std::map<Id, std::vector<Row>> jobs;
    const auto& specs = selection.specs;
    const bool one_job = !specs.empty() && std::ranges::count(specs, specs[0].job, &JobSpec::job) ==
                                               std::ssize(specs);
    const auto add = [&](View view) {
        std::vector<Row>& rows = jobs[view.record.id.job()];
        for (const Row& row : rows_of(std::move(view)))
            if (const auto part = selection.named_part(row);
                part && (part->is_step() ? !rows.empty() : selection.admits(*part)))
                rows.push_back(*part);
    };
    // First what is alive: what ends in between is then found twice, rather than not at all.
    node.list({one_job ? std::optional(specs[0].job) : std::nullopt,
               selection.users == std::set{getuid()},
               selection.states.empty() || selection.states.contains("PENDING"), true},
              add);
    if (ended) {
        Search search;
        search.alive = false;
        search.query.since = wall_now() - ended_jobs_stay;
        search.query.jobs_only = true;
        if (one_job)
            search.query.ids = {specs[0].job};
        // A run that is followed by another is not the job's state.
        std::map<Id, View> last_runs;
        search.run(node, [&](const View& view) {
            if (!jobs.contains(view.record.id))
                last_runs.insert_or_assign(view.record.id, view);
        });
        for (auto& [id, view] : last_runs)
            add(std::move(view));
    }
    std::vector<Row> all;
    for (auto& [id, rows] : jobs)
        std::ranges::move(rows, std::back_inserter(all));
    return all;
}

} // namespace corral::cli::slurm
