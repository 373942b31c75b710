// scancel.
#include "base/program.h"
#include "base/text.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/refusals.h"
#include "cli/slurm/selection.h"
#include "cli/table.h"
#include "job/signal_names.h"
#include "job/slurm_words.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <deque>

namespace corral::cli::slurm {
namespace {

constexpr std::string_view denied = "Access/permission denied";

/// What scancel is to do to one job, step or part of an array.
struct Kill {
    Target target;
    std::string label; ///< As the user knows it.
    Verb verb = Verb::Cancel;
    bool process_only = false;
};

/// To a whole job, SIGKILL is how Slurm says "cancel".
bool cancels_jobs(const Arguments& given) {
    return !given.has("signal") || (parse_signal(*given.last("signal")) == SIGKILL &&
                                    !given.has("batch") && !given.has("full"));
}

/// Newest first, so that a waiting job does not start because an older one was cancelled; and
/// before those, what waits in arrays.
std::vector<Kill> kills_for(const std::vector<Row>& rows, const SlurmSelection& selection,
                            const Arguments& given) {
    const bool cancels = cancels_jobs(given);
    const auto takes_whole_array = [&](const Row& row) {
        return selection.states.empty() &&
               (selection.specs().empty() ||
                std::ranges::any_of(selection.specs_about(row),
                                    [](const JobSpec* spec) { return !spec->tasks; }));
    };
    std::deque<Kill> of_arrays;
    std::deque<Kill> others;
    bool whole_job = false;
    for (const Row& row : rows) {
        whole_job = row.is_step() ? whole_job : selection.names_whole_job(row);
        if (row.tasks) {
            if (cancels && whole_job)
                of_arrays.push_back(
                    {takes_whole_array(row) ? row.record->id : row.target(), row.id()});
        } else if (whole_job && (cancels || given.has("full"))) {
            if (!row.is_step())
                others.push_front({row.target(), row.id(), cancels ? Verb::Cancel : Verb::Signal});
        } else if (row.is_step()) {
            // A plain signal reaches the steps, but not the script; -b only the script's own shell.
            const bool is_script = !slurm_step_number(*row.record);
            if (!whole_job || given.has("batch") == is_script)
                others.push_front({row.target(), row.id(), Verb::Signal, whole_job && is_script});
        }
    }
    std::vector<Kill> kills(of_arrays.begin(), of_arrays.end());
    kills.insert(kills.end(), others.begin(), others.end());
    return kills;
}

bool confirm(const Kill& each) {
    print(format("Cancel job_id={} [y/n]? ", each.label));
    char answer[256];
    return std::fgets(answer, sizeof answer, stdin) && lowercase(answer).starts_with('y');
}

/// Gives the exit status.
int report_failure(const Arguments& given, const std::string& label, std::string_view problem) {
    if (!given.has("quiet"))
        say_error(format("Kill job error on job id {}: {}", label, problem));
    return problem == denied ? 210 : 1; // The low byte of Slurm's number for it.
}

int carry_out(NodeClient& node, const std::vector<Kill>& kills, const Arguments& given) {
    // A step gets no grace.
    const int signal = given.has("signal") ? parse_signal(*given.last("signal")) : SIGKILL;
    std::map<std::pair<Verb, bool>, std::vector<Target>> calls;
    std::map<std::string, std::string> labels;
    for (const Kill& each : kills) {
        if (given.has("interactive") && !confirm(each))
            continue;
        if (given.has("verbose"))
            complain(each.verb == Verb::Cancel ? "Terminating job " + each.label
                                               : format("Signal {} to job {}", signal, each.label));
        calls[{each.verb, each.process_only}].push_back(each.target);
        labels[each.target.text()] = each.label;
    }
    int status = 0;
    for (const auto& [how, targets] : calls) {
        const bool cancels = how.first == Verb::Cancel;
        const Value options = cancels ? Value() : to_value(SignalOptions{signal, how.second});
        for (const Refused& each : node.control(how.first, targets, options)) {
            const std::string& label =
                labels.try_emplace(each.target.text(), label_of(each.target)).first->second;
            // It is ending, or has ended, which is all that was wanted.
            const bool is_gone =
                each.kind == ErrorKind::NotFound || (cancels && each.kind == ErrorKind::Busy);
            if (!is_gone)
                status = report_failure(
                    given, label, each.kind == ErrorKind::AccessDenied ? denied : each.message);
            else if (given.has("verbose"))
                report_failure(given, label, words_for(ErrorCode::NoSuchJob));
        }
    }
    return status;
}

int run_scancel(Invocation& invocation, const Arguments& given) {
    SlurmSelection selection(given);
    std::vector<JobSpec> specs = parse_specs(given.rest);
    const bool filtered = selection.has_filters();
    if (!selection.unknown_users.empty())
        fail_invalid("Invalid user name: {}", selection.unknown_users[0]);
    if (specs.empty() && !filtered)
        fail_invalid("No job identification provided");
    // A filter alone passes over the jobs that are not the user's to cancel.
    if (specs.empty() && !selection.users && getuid() != 0)
        selection.users = std::set{getuid()};

    // What is merely named needs no listing.
    const bool cancels = cancels_jobs(given);
    std::vector<Kill> kills;
    std::erase_if(specs, [&](const JobSpec& spec) {
        const bool is_plain = cancels && !filtered && !spec.step;
        if (is_plain)
            kills.push_back({spec.target(), spec.text});
        return is_plain;
    });
    NodeClient node(invocation);
    int status = 0;
    if (filtered || !specs.empty()) {
        selection.set_specs(specs);
        const std::vector<Row> rows = current_rows(node, selection, false);
        std::ranges::move(kills_for(rows, selection, given), std::back_inserter(kills));
        std::set<const JobSpec*> found;
        for (const Row& row : rows)
            std::ranges::copy(selection.specs_about(row), std::inserter(found, found.end()));
        for (const auto& [job, spec] : selection.specs())
            if (!cancels && !filtered && !found.contains(&spec))
                status = report_failure(given, spec.text, words_for(ErrorCode::NoSuchJob));
    }
    return std::max(status, carry_out(node, kills, given));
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
        {"wckey", 0, Value, Works, "Only jobs of that wckey"},
    }, run_scancel};
    // clang-format on
}

} // namespace corral::cli::slurm
