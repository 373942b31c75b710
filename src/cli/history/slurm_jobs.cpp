#include "cli/history/slurm_jobs.h"

#include "base/host.h"
#include "base/hostlist.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/history/slurm_hosts.h"

#include <algorithm>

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

bool is_whole(const std::vector<View>& merged) {
    return !merged.empty() && std::ranges::all_of(merged, [](const View& view) {
        return describe_part(view).empty();
    });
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
    const bool is_running = !here.empty() && here.front().alive;
    if (!is_whole(here) && !is_running && invocation_.host.empty() && (surely || !here.empty()))
        if (std::vector<View> summaries = find_in_database(id); !summaries.empty())
            return summaries;
    if (no_daemon && !jobs_nodes_)
        std::rethrow_exception(no_daemon);
    return here;
}

/// It has a summary only of a job, and only of its last run.
std::vector<View> SlurmJobs::find_in_database(const SlurmId& id) {
    try {
        const std::vector<SlurmsRow> rows = read_slurms_rows(id.job_text());
        std::vector<std::string> nodes;
        for (const SlurmsRow& row : rows)
            if (row.record.start && row.record.node.find(' ') == std::string::npos)
                nodes.push_back(row.record.node); // And not "None assigned".
        if (!nodes.empty())
            jobs_nodes_ = compress_hostlist(expand_hostlist(join(nodes, ",")));
        std::vector<View> merged =
            id.step || id.run ? std::vector<View>() : merge_slurm_rows(id, rows);
        const std::string name = merged.empty() ? "" : read_slurms_name(id.job_text());
        for (View& view : merged)
            view.json.set("name", view.record.name = name);
        return merged;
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
    const bool is_one_nodes = !has_hosts() && !merged.back().json["parts"].is_null();
    complain(format("the figures of {} are partial: they cover {}{}", partial->record.label(),
                    describe_part(*partial),
                    !is_one_nodes ? ""
                    : nodes       ? format(" (for all, add -w '{}')", *nodes)
                                  : " (for all, name its nodes with -w)"));
    incomplete_ = incomplete_ || !has_hosts();
}

int SlurmJobs::exit_status() const {
    return incomplete_ ? exit_corral_failed : 0;
}

} // namespace corral::cli
