// sattach.
#include "base/program.h"
#include "base/socket.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/selection.h"
#include "cli/table.h"
#include "protocol/helper.h"

#include <unistd.h>

#include <algorithm>

namespace corral::cli::slurm {
namespace {

std::string describe_layout(const Row& step) {
    std::string ranks;
    for (int rank = 0; rank < step.record->ntasks; ++rank)
        ranks += format("{} ", rank);
    return format(
        "Job step layout:\n\t{0} tasks, 1 nodes ({1})\n\n\tNode 0 ({1}), {0} task(s): {2}\n",
        step.record->ntasks, step.node(), ranks);
}

/// Prints the tasks' output until the step ends.
int follow(Invocation& invocation, const Arguments& given, const Row& step) {
    const auto only = [&](const char* option) {
        return given.has(option)
                   ? std::optional(parse_count(*given.last(option), 0, step.record->ntasks - 1))
                   : std::nullopt;
    };
    const std::array filters{only("output-filter"), only("error-filter")};
    NodeClient node(invocation);
    const Id& id = step.record->id;
    const Fd socket = node.call("Follow", id).read_fd();
    invocation.disconnect();
    std::set<std::pair<int, bool>> mid_line;
    while (const auto packet = await_packet(socket.get(), 2 * FollowedOutput::largest_text)) {
        const auto [rank, is_error, text] = FollowedOutput::decode(packet->data);
        if (filters.at(is_error ? 1 : 0).value_or(rank) != rank)
            continue;
        std::string shown;
        for (std::string_view rest = text; !rest.empty();) {
            const std::string_view line =
                rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
            if (mid_line.erase({rank, is_error}) == 0 && given.has("label"))
                shown += format("{}: ", rank);
            if (!line.ends_with('\n'))
                mid_line.emplace(rank, is_error);
            shown += line;
            rest.remove_prefix(line.size());
        }
        write_all(is_error ? STDERR_FILENO : STDOUT_FILENO, shown);
    }
    if (const View now = node.status(id); now.live.pids && !now.live.pids->empty())
        fail(ErrorKind::Failed,
             "step {} goes on, but its output is discarded, or was not read in time", step.id());
    return node.wait(id).record.exit_status();
}

int run_sattach(Invocation& invocation, const Arguments& given) {
    const std::vector<JobSpec> specs = parse_specs(given.rest);
    if (specs.size() != 1 || !specs[0].step)
        fail_invalid("name one step, as in \"sattach 42.0\"");
    NodeClient node(invocation);
    const std::vector<Row> rows = current_rows(node, SlurmSelection(specs), false);
    const auto step = std::ranges::find_if(rows, &Row::is_step);
    if (step == rows.end())
        fail(ErrorKind::NotFound, "Could not get job step info: Invalid job id specified");
    if (given.has("layout")) {
        print(describe_layout(*step));
        return 0;
    }
    invocation.arguments = {step->record->id.text()};
    if (given.has("pty"))
        return attach_command(invocation);
    if (step->record->submit_line)
        return follow(invocation, given, *step);
    invocation.arguments.emplace_back("--follow");
    return logs_command(invocation);
}

} // namespace

Command sattach() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sattach [OPTIONS] JOB.STEP", "Shows a running step's output, or connects to its terminal.", {
        {"error-filter", 0, Value, Works, "Only that task's stderr"},
        {"input-filter", 0, Value, Refused, "only a terminal takes input"},
        {"label", 'l', Nothing, Works, "Start each line with its task's rank"},
        {"layout", 0, Nothing, Works, "Only show where its tasks are"},
        {"output-filter", 0, Value, Works, "Only that task's stdout"},
        {"pty", 0, Nothing, Works, "Connect to the terminal of a detached step"},
        {"quiet", 'Q', Nothing, Ignored},
        {"verbose", 'v', Nothing, Ignored},
    }, run_sattach};
    // clang-format on
}

} // namespace corral::cli::slurm
