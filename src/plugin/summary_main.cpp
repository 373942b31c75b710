// corral-slurm-summary: puts a job's figures, from all of its nodes, in Slurm's database.
// systemd starts one on each node for each job that ends, with the epilog's connection as stdin.
#include "accounting/query.h"
#include "accounting/slurm_commands.h"
#include "base/channel.h"
#include "base/journal.h"
#include "base/program.h"
#include "base/text.h"
#include "bus/retry.h"
#include "job/config.h"
#include "plugin/slurmdbd.h"
#include "plugin/summary_tree.h"

#include <slurm/slurm.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace corral::slurm {
namespace {

constexpr JournalEvent no_summary{"e6a41c7d92b8405f8d3b5a07c1f94e28", Priority::Warning};
const bus::Target node_manager{"org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager"};

JobOver read_request() {
    auto packet = await_packet(STDIN_FILENO, largest_message_packet);
    const auto job = packet ? unseal(std::move(*packet)).as<JobOver>() : std::nullopt;
    if (!job)
        fail_invalid("only corral-slurm-summary.socket starts this program");
    return *job;
}

void await_record(const bus::Connection& bus, const std::string& job_id) {
    bus::Message list = bus.method(node_manager, "List");
    const Value running =
        parse_json(bus.call(list.append_options(Value().set("waiting", false))).read().string());
    for (const Value& view : running.array())
        if (view["slurm_job_id"] == Value(job_id) && view["slurm_step_id"].is_null())
            bus.call(bus.method(node_manager, "Wait").append("s", view["id"].string().c_str()),
                     90s);
}

/// Of the latest run that has one here.
std::optional<Record> own_record(const std::string& job_id) {
    const auto connection = bus::connect_in_turn(Mode::System);
    const bus::Connection& bus = *connection;
    await_record(bus, job_id);
    HistoryQuery query;
    query.slurm_job_id = job_id;
    query.jobs_only = true;
    query.since = wall_now() - 10min; // Slurm's ids come round again.
    bus::Message ask = bus.method(node_manager, "QueryHistory");
    const auto records = from_value<std::vector<Record>>(
        parse_json(bus.call(ask.append_options(changed_from_default(query))).read().string()));
    if (records.empty() || records.back().state == State::Lost)
        return std::nullopt;
    Record last = records.back();
    if (std::ranges::count(records, last.restarts, &Record::restarts) > 1)
        last.unmeasured = "a keeper of it died";
    return last;
}

/// In a unit of its own, since this one cannot become the job's user.
void add_report_to_log(const Record& job) {
    const std::string instance = join(split(cut(job.label(), ':').second, '+'), "\\x2b");
    slurm_output({"systemctl", "start", "--no-block", "corral-slurm-report@" + instance});
}

/// Nothing tells when another node listens, or slurmdbd has the job's end.
void keep_trying(const std::function<void()>& work) {
    const Usec deadline = monotonic_now() + 3min;
    for (Usec pause = 250ms;; pause = std::min<Usec>(pause * 2, 15s)) {
        try {
            return work();
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Unavailable || monotonic_now() + pause > deadline)
                throw;
        }
        std::this_thread::sleep_for(pause);
    }
}

void report_failure(const JobOver& job, const char* loss, const Error& error) {
    JournalEntry(no_summary, format("slurm:{} {}: {}", job.job_id, loss, error.what()))
        .field("CORRAL_SLURM_JOB_ID", job.job_id)
        .send();
}

void summarize(const JobOver& job) {
    const SummaryTree tree(Paths(Mode::System), job);
    std::optional<Record> own;
    try {
        own = own_record(job.job_id);
    } catch (const Error& error) {
        report_failure(job, "has a summary without this node", error);
    }
    SlurmSummary summary = own ? SlurmSummary::of(*own) : SlurmSummary();
    summary.add_node(tree.gather());
    slurm_init(nullptr);
    if (!tree.is_root())
        keep_trying([&] { tree.send_up(summary); });
    else if (summary.nodes > 0)
        keep_trying([&] { store_summary(job.job_id, summary); });
    // Only the node that ran the script knows the log, and the next run would empty it.
    if (!own || own->output_files.empty() || own->state == State::Requeued ||
        !SlurmSettings::load(Paths(Mode::System).config).report_in_output)
        return;
    if (!tree.is_root())
        keep_trying([&] { require_summary(job.job_id); });
    add_report_to_log(*own);
}

} // namespace
} // namespace corral::slurm

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>&) {
        const slurm::JobOver job = slurm::read_request();
        if (!job.slurm_conf.empty())
            setenv("SLURM_CONF", job.slurm_conf.c_str(), 1);
        try {
            slurm::summarize(job);
            return 0;
        } catch (const Error& error) {
            slurm::report_failure(job, "has no summary from this node", error);
            return exit_corral_failed;
        }
    });
}
