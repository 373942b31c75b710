#include "cli/history/slurm_jobs.h"

#include "base/host.h"
#include "base/hostlist.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/history/slurm_hosts.h"

#include <algorithm>
#include <map>

namespace corral::cli {
namespace {

std::vector<View> search_node(Invocation& invocation, const HistoryQuery& query) {
    NodeClient node(invocation);
    Search search;
    search.query = query;
    std::vector<View> found;
    search.run(node, [&](const View& view) { found.push_back(view); });
    return found;
}

HistoryQuery query_for(const SlurmId& id) {
    HistoryQuery query;
    query.slurm_job_id = id.job;
    query.slurm_members = true;
    return query;
}

/// A job that was requeued may have run on other nodes, and only Slurm knows why it was.
bool is_whole(const std::vector<View>& merged) {
    return !merged.empty() && std::ranges::none_of(merged, [](const View& view) {
        return lacks_nodes(view) || view.record.restarts > 0 ||
               view.record.state == State::Requeued;
    });
}

int64_t nodes_with_figures(const std::vector<View>& merged) {
    int64_t count = 0;
    for (const View& view : merged)
        if (!is_slurm_total(view) && !view.record.id.is_step())
            count += view.json["nodes_counted"].integer();
    return count;
}

/// Slurm's database has no steps, and no log.
void add_what_node_knows(std::vector<View>& summaries, const std::vector<View>& here) {
    const auto run_of = [](const View& view) {
        return std::pair(view.record.slurm_job_id, view.record.restarts);
    };
    std::multimap<decltype(run_of(here[0])), const View*> known;
    for (const View& view : here)
        if (!is_slurm_total(view))
            known.emplace(run_of(view), &view);
    std::vector<View> all;
    for (View& summary : summaries) {
        const size_t job = all.size();
        const auto [first, end] = known.equal_range(run_of(all.emplace_back(std::move(summary))));
        for (auto each = first; each != end && !is_slurm_total(all[job]); ++each) {
            const Record& own = each->second->record;
            if (own.uid != all[job].record.uid)
                continue; // Slurm's ids come round again.
            if (!own.id.is_step())
                all[job].json.set("output_files",
                                  to_value(all[job].record.output_files = own.output_files));
            else if (!lacks_nodes(*first->second))
                all.push_back(*each->second);
        }
    }
    summaries = std::move(all);
}

} // namespace

SlurmJobs::SlurmJobs(Invocation& invocation, Flags& flags) : invocation_(invocation) {
    flags.option("-w,--nodelist", "HOSTS", "Merge a Slurm job's records from these nodes, over ssh",
                 [this](const std::string& text) { hosts_ = expand_hostlist(text); });
}

/// On a node of Slurm's a bare id is Slurm's too, unless a job of corral's own has it.
bool SlurmJobs::may_be_slurms(const std::string& word) {
    if (!invocation_.host.empty() || invocation_.mode == Mode::Session || !runs_slurmd() ||
        !to_integer<uint32_t>(word.substr(0, word.find_first_of("._+@"))))
        return false;
    const auto own = Id::try_parse(word);
    if (!own)
        return true;
    HistoryQuery query;
    query.ids = {own->job()};
    const std::vector<View> found = search_node(invocation_, query);
    return found.empty() || found[0].record.slurm_job_id;
}

std::optional<std::vector<View>> SlurmJobs::find(const std::string& word, Runs runs) {
    const bool surely = has_hosts() || word.starts_with(slurm_prefix);
    if (!surely && !may_be_slurms(word))
        return std::nullopt;
    const SlurmId id = SlurmId::parse(word);
    jobs_nodes_.reset();
    std::vector<View> merged = has_hosts() ? find_on_hosts(id) : find_without_hosts(id, surely);
    if (merged.empty() && !surely && Id::try_parse(word))
        return std::nullopt;
    if (merged.empty())
        fail(ErrorKind::NotFound, "there is no record of Slurm's {} {} that you may read{}",
             id.step ? "step" : "job", id.job_text() + (id.step ? "." + *id.step : ""),
             jobs_nodes_ ? format(" here; ask its nodes with -w '{}'", *jobs_nodes_) : "");
    if (runs == Runs::Latest)
        keep_latest_runs(merged);
    report_if_partial(merged);
    return merged;
}

std::vector<View> SlurmJobs::find_on_hosts(const SlurmId& id) {
    const std::vector<HostsAnswer> answers = ask_hosts(hosts_, query_for(id));
    std::vector<View> all;
    for (size_t i = 0; i < hosts_.size(); ++i) {
        if (!answers[i].error.empty())
            complain(format("the figures leave out {}: {}", hosts_[i], answers[i].error));
        incomplete_ = incomplete_ || !answers[i].error.empty();
        all.insert(all.end(), answers[i].records.begin(), answers[i].records.end());
    }
    return merge_slurm_steps(id, all);
}

std::vector<View> SlurmJobs::find_without_hosts(const SlurmId& id, bool surely) {
    std::vector<View> here;
    std::exception_ptr no_daemon;
    try {
        here = merge_slurm_steps(id, search_node(invocation_, query_for(id)));
    } catch (const Error&) {
        no_daemon = std::current_exception(); // A login node needs none.
    }
    const bool is_running = std::ranges::any_of(here, &View::alive);
    if (!is_whole(here) && !is_running && invocation_.host.empty() && (surely || !here.empty())) {
        std::vector<View> summaries = find_in_database(id);
        if (!summaries.empty() && nodes_with_figures(summaries) >= nodes_with_figures(here)) {
            add_what_node_knows(summaries, here);
            return summaries;
        }
    }
    if (no_daemon && !jobs_nodes_)
        std::rethrow_exception(no_daemon);
    return here;
}

/// It has summaries only of jobs.
std::vector<View> SlurmJobs::find_in_database(const SlurmId& id) {
    try {
        const std::vector<SlurmsRow> rows = read_slurms_rows(id.job_text());
        std::vector<std::string> nodes;
        for (const SlurmsRow& row : rows)
            if (row.record.start)
                nodes.push_back(row.record.node);
        if (!nodes.empty())
            jobs_nodes_ = compress_hostlist(expand_hostlist(join(nodes, ",")));
        return id.step ? std::vector<View>() : merge_slurm_rows(id, rows);
    } catch (const Error&) {
        return {}; // There is no Slurm here, or it keeps no accounts. The answer says what it
                   // lacks.
    }
}

void SlurmJobs::report_if_partial(const std::vector<View>& merged) {
    const auto partial =
        std::ranges::find_if(merged, [](const View& view) { return !describe_part(view).empty(); });
    if (partial == merged.end())
        return;
    const auto& nodes = jobs_nodes_ ? jobs_nodes_ : partial->record.slurm.nodes;
    complain(format("the figures of {} are partial: {}{}", partial->record.label(),
                    describe_part(*partial),
                    !lacks_nodes(*partial) ? ""
                    : nodes ? format(" (for all, {} -w '{}')", has_hosts() ? "use" : "add", *nodes)
                            : " (for all, name its nodes with -w)"));
    // Asking again, or elsewhere, cannot bring what was never measured.
    incomplete_ = incomplete_ || std::ranges::any_of(merged, lacks_nodes);
}

int SlurmJobs::exit_status() const {
    return incomplete_ ? exit_corral_failed : 0;
}

} // namespace corral::cli
