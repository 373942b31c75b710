// scancel.
#include "base/program.h"
#include "base/text.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/selection.h"
#include "cli/table.h"
#include "job/signal_names.h"
#include "job/slurm_words.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

namespace corral::cli::slurm {
namespace {

/// Below that, each has a call of its own, and so an error of its own.
constexpr size_t many_targets = 16;

constexpr std::string_view denied = "Access/permission denied";

struct Target {
    Id id;
    /// As the user knows it.
    std::string label;
    const char* method;
};

class Canceller {
public:
    Canceller(Invocation& invocation, const Arguments& given) : node_(invocation), given_(given) {
        if (const auto name = given.last("signal"))
            signal_ = parse_signal(*name);
        // To a whole job, SIGKILL is how Slurm says "cancel".
        to_job_ = !signal_ || (signal_ == SIGKILL && !given.has("batch") && !given.has("full"));
    }

    /// A job that is merely named needs no listing, and an array then goes as a whole.
    void aim_at(const JobSpec& spec, Selection selection) {
        if (to_job_ && !spec.step && !spec.tasks && !selection.has_filters())
            return targets_.push_back({spec.job, spec.text, "Cancel"});
        selection.specs = {spec};
        const std::vector<Row> rows = current_rows(node_, selection, false);
        if (rows.empty() && !to_job_ && !selection.has_filters())
            report(spec.text, "Invalid job id specified");
        aim_at(rows, spec.step.has_value(), !spec.tasks && selection.states.empty());
    }

    void aim_at_all(const Selection& selection) {
        aim_at(current_rows(node_, selection, false), false, selection.states.empty());
    }

    int fire() {
        std::erase_if(targets_, [&](const Target& target) {
            return given_.has("interactive") && !confirm(target);
        });
        const bool all_cancel = std::ranges::all_of(
            targets_, [](const Target& each) { return std::string_view(each.method) == "Cancel"; });
        if (targets_.size() > many_targets && all_cancel && !given_.has("verbose") &&
            cancel_together())
            return status_;
        for (const Target& target : targets_)
            fire(target);
        return status_;
    }

private:
    /// Newest first, so that a waiting job does not start because an older one was cancelled.
    void aim_at(const std::vector<Row>& rows, bool at_steps, bool whole_arrays) {
        std::vector<Target> elements;
        std::vector<Target> found;
        for (const Row& row : rows) {
            if (row.tasks && to_job_ && !at_steps) {
                for (const Id& id : whole_arrays
                                        ? std::vector{row.record->id}
                                        : JobSpec{{}, row.array_job(), row.tasks, {}}.ids())
                    elements.push_back({id, row.id(), "Cancel"});
            } else if (const char* method = method_for(row, at_steps)) {
                found.push_back({row.record->id, row.id(), method});
            }
        }
        // What waits in an array would start in place of what is cancelled.
        targets_.insert(targets_.end(), elements.begin(), elements.end());
        targets_.insert(targets_.end(), found.rbegin(), found.rend());
    }

    /// A plain signal reaches the steps, but not the script; -b only the script's own shell.
    const char* method_for(const Row& row, bool at_steps) const {
        if (at_steps)
            return row.is_step() ? "Signal" : nullptr;
        if (to_job_ || given_.has("full"))
            return row.is_step() || row.tasks ? nullptr : to_job_ ? "Cancel" : "Signal";
        if (!row.is_step() || given_.has("batch") == slurm_step_number(*row.record).has_value())
            return nullptr;
        return given_.has("batch") ? "SignalProcess" : "Signal";
    }

    static bool confirm(const Target& target) {
        print(format("Cancel job_id={} [y/n]? ", target.label));
        char answer[256];
        return std::fgets(answer, sizeof answer, stdin) && lowercase(answer).starts_with('y');
    }

    /// It is all or nothing if one of them is another user's.
    bool cancel_together() {
        std::vector<Id> ids;
        for (const Target& target : targets_)
            ids.push_back(target.id);
        try {
            node_.cancel_many(ids);
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    void fire(const Target& target) {
        const bool cancels = std::string_view(target.method) == "Cancel";
        if (given_.has("verbose"))
            complain(cancels
                         ? "Terminating job " + target.label
                         : format("Signal {} to job {}", signal_.value_or(SIGKILL), target.label));
        try {
            node_.call(target.method, [&](bus::Message& call) {
                call.append("s", target.id.text().c_str());
                if (!cancels)
                    call.append("i", signal_.value_or(SIGKILL)); // A step gets no grace.
            });
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Unavailable)
                throw;
            // It is ending, or has ended, which is all that was wanted.
            const bool is_gone =
                error.kind() == ErrorKind::NotFound || (cancels && error.kind() == ErrorKind::Busy);
            if (!is_gone)
                report(target.label,
                       error.kind() == ErrorKind::AccessDenied ? denied : error.what());
            else if (given_.has("verbose"))
                say_error(
                    format("Kill job error on job id {}: Invalid job id specified", target.label));
        }
    }

    void report(const std::string& label, std::string_view problem) {
        if (!given_.has("quiet"))
            say_error(format("Kill job error on job id {}: {}", label, problem));
        status_ = problem == denied ? 210 : 1; // The low byte of Slurm's number for it.
    }

    NodeClient node_;
    const Arguments& given_;
    std::optional<int> signal_;
    bool to_job_;
    std::vector<Target> targets_;
    int status_ = 0;
};

int run_scancel(Invocation& invocation, const Arguments& given) {
    Selection selection(given);
    const std::vector<JobSpec> specs = parse_specs(given.rest);
    if (!selection.unknown_users.empty())
        fail_invalid("Invalid user name: {}", selection.unknown_users[0]);
    if (specs.empty() && !selection.has_filters())
        fail_invalid("No job identification provided");
    Canceller canceller(invocation, given);
    for (const JobSpec& spec : specs)
        canceller.aim_at(spec, selection);
    if (specs.empty()) {
        // A filter alone passes over the jobs that are not the user's to cancel.
        if (selection.users.empty() && getuid() != 0)
            selection.users = {getuid()};
        canceller.aim_at_all(selection);
    }
    return canceller.fire();
}

} // namespace

Command scancel() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"scancel [OPTIONS] [JOB[_INDEX][.STEP]...]", "Ends jobs or steps, or sends them a signal.", {
        {"account", 'A', Value, Works, "Only jobs of that account", "SCANCEL_ACCOUNT"},
        {"batch", 'b', Nothing, Works, "Signal only the script's own process", "SCANCEL_BATCH"},
        {"clusters cluster", 'M', Value, Ignored},
        {"cron", 'c', Nothing, Ignored},
        {"ctld", 0, Nothing, Ignored},
        {"full", 'f', Nothing, Works, "Signal the script, its children and the steps", "SCANCEL_FULL"},
        {"hurry", 'H', Nothing, Ignored},
        {"interactive", 'i', Nothing, Works, "Ask before each", "SCANCEL_INTERACTIVE"},
        {"me", 0, Nothing, Works, "Only your jobs"},
        {"name jobname", 'n', Value, Works, "Only jobs of that name", "SCANCEL_NAME"},
        {"nodelist", 'w', Value, Works, "Only jobs that run on those nodes"},
        {"partition", 'p', Value, Works, "Only jobs of that partition", "SCANCEL_PARTITION"},
        {"qos", 'q', Value, Works, "Only jobs of that QOS", "SCANCEL_QOS"},
        {"quiet", 'Q', Nothing, Works, "Say nothing of what could not be done"},
        {"reservation", 'R', Value, Works, "Only jobs of that reservation"},
        {"sibling", 0, Value, Refused, "there is no federation"},
        {"signal", 's', Value, Works, "Send the steps that signal, and end nothing"},
        {"state", 't', Value, Works, "Only jobs in that state", "SCANCEL_STATE"},
        {"user", 'u', Value, Works, "Only that user's jobs", "SCANCEL_USER"},
        {"verbose", 'v', Nothing, Works, "Name each job"},
        {"wckey", 0, Value, Refused, "no wckey is kept"},
    }, run_scancel};
    // clang-format on
}

} // namespace corral::cli::slurm
