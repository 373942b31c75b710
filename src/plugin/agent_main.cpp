// corral-slurm-agent: carries out the requests that wait for slurmctld, one call at a time.
//
// systemd starts it whenever there is one. After a failure it pauses and exits, and so the next try
// reads Slurm's configuration anew.
#include "accounting/slurm_commands.h"
#include "base/fields.h"
#include "base/program.h"
#include "base/random.h"
#include "base/text.h"
#include "bus/retry.h"
#include "job/config.h"
#include "job/events.h"
#include "plugin/slurmctld.h"
#include "plugin/verdicts.h"
#include "spool/slurmd.h"

#include <poll.h>
#include <slurm/slurm.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace corral::slurm {
namespace {

constexpr Usec pause_between_requests = 100ms;

class Agent {
public:
    void run() {
        const std::vector<SlurmOutbox::Waiting> waiting = outbox_.waiting();
        std::string trouble;
        try {
            slurmd_ = SlurmdFacts::load(paths_).value_or(SlurmdFacts());
            if (!slurmd_.slurm_conf.empty())
                setenv("SLURM_CONF", slurmd_.slurm_conf.c_str(), 1);
            slurm_init(nullptr);
            for (const SlurmOutbox::Waiting& each : waiting)
                take(each.path);
        } catch (const Error& error) {
            trouble = error.what();
        }
        if (trouble != outbox_.trouble()) {
            if (!trouble.empty())
                JournalEntry(event::fault, "requests for Slurm wait: " + trouble).send();
            outbox_.set_trouble(trouble);
        }
        if (!trouble.empty() || postponed_)
            pause();
    }

private:
    void take(const std::string& path) {
        SlurmRequest request;
        try {
            request = from_value<SlurmRequest>(parse_json(read_file(path).value_or("")));
        } catch (const Error& error) {
            log(Priority::Warning, "dropping {}: {}", path, error.what());
            unlink(path.c_str());
            return;
        }
        oldest_ = std::min(oldest_, request.time);
        if (request.sets_node()) {
            set_node(request);
        } else if (request.deed == SlurmDeed::Review) {
            review();
        } else if (!act_on_job(request, path)) {
            postponed_ = true;
            return;
        }
        check(unlink(path.c_str()), "cannot remove {}", path);
        std::this_thread::sleep_for(pause_between_requests);
    }

    /// False if the job is suspended: Slurm then takes nothing for it.
    bool act_on_job(SlurmRequest request, const std::string& path) const {
        const uint32_t id = to_integer<uint32_t>(request.job_id).value_or(0);
        const Answer job = ask_about_job(id);
        if (!is_still_that_run(request, job))
            return true;
        if (job.state == "SUSPENDED")
            return false;
        if (!request.text.empty()) {
            write_to_job(id, "corral: " + std::exchange(request.text, {}));
            replace_file(path, to_json(to_value(request)), 0600); // So that it is said once.
        }
        if (request.deed == SlurmDeed::Tell)
            return true;
        if (request.deed == SlurmDeed::EndJob)
            cancel_job(id, job);
        else if (const auto step = to_integer<uint32_t>(request.step_id))
            cancel_step(id, *step);
        JournalEntry(event::told_slurm,
                     format("slurm:{}.{} has been ended in Slurm, since its slurmstepd died",
                            request.job_id, request.step_id))
            .field("CORRAL_SLURM_JOB_ID", request.job_id)
            .field("CORRAL_SLURM_STEP_ID", request.step_id)
            .send();
        return true;
    }

    void set_node(const SlurmRequest& request) {
        if (request.by == SlurmAsker::Corral && !SlurmSettings::load(paths_.config).drain_node)
            return;
        const NodeVerdict verdict = judge_node(request, ask_about_node(node()).standing);
        std::string news = verdict.text;
        if (verdict.change == NodeVerdict::Change::Drain) {
            drain_node(node(), printable(verdict.text));
            news = "the node is drained in Slurm: " + verdict.text;
        } else if (verdict.change == NodeVerdict::Change::Resume) {
            undrain_node(node());
            news = "the node is resumed in Slurm";
        }
        outbox_.set_remark(verdict.change == NodeVerdict::Change::None ? verdict.text : "");
        if (!news.empty())
            JournalEntry(event::told_slurm, news).send();
    }

    void review() {
        const auto has_news_for_node = [this] {
            return std::ranges::count(outbox_.waiting(), SlurmDeed::Drain,
                                      &SlurmOutbox::Waiting::deed) > 0;
        };
        if (has_news_for_node() || ask_about_node(node()).standing.drained || has_news_for_node())
            return;
        const auto bus = bus::connect_in_turn(Mode::System);
        bus->call(bus->method({"org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager"},
                              "Undrain"));
        // corrald has passed that on as an order, which must not undo a drain of this very moment.
        for (const SlurmOutbox::Waiting& each : outbox_.waiting())
            if (each.deed == SlurmDeed::Resume)
                unlink(each.path.c_str());
    }

    /// Until the first step of a boot, only Slurm's configuration knows the node's name.
    const std::string& node() {
        if (slurmd_.node.empty())
            slurmd_.node = cut(trim(slurm_output({"scontrol", "show", "aliases"})), ' ').first;
        return slurmd_.node;
    }

    /// A new request cuts it short.
    void pause() const {
        const Usec further = further_pause(wall_now() - oldest_, random_number());
        const Fd changes = outbox_.watch();
        std::this_thread::sleep_for(shortest_pause);
        pollfd news{changes.get(), POLLIN, 0};
        poll(&news, 1, static_cast<int>(further / 1ms));
    }

    const Paths paths_{Mode::System};
    const SlurmOutbox outbox_{paths_};
    SlurmdFacts slurmd_;
    Usec oldest_ = wall_now();
    bool postponed_ = false;
};

} // namespace
} // namespace corral::slurm

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, [](const std::vector<std::string>&) {
        corral::slurm::Agent().run();
        return 0;
    });
}
