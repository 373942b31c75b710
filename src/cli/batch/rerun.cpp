// corral rerun.
#include "base/text.h"
#include "base/variables.h"
#include "cli/batch/submit.h"
#include "cli/commands.h"
#include "cli/slurm/job_options.h"

namespace corral::cli {
namespace {

/// Forgets what the new flags would otherwise add to, or clash with.
void make_room_for(const Flags& flags, Request& request) {
    if (flags.given("mail-type"))
        request.notes.mail.events.clear();
    if (flags.given("ntasks"))
        request.notes.ntasks_per_node.reset();
    if (flags.given("ntasks-per-node"))
        request.resources.ntasks.reset();
    if (flags.given("gpus") || flags.given("gres") || flags.given("gpus-per-task"))
        request.resources.gpu_memory.reset();
    if (flags.given("gpu-mem"))
        request.resources.gpus.reset();
    if (flags.given("gpus-per-task")) {
        request.resources.gpus.reset();
        request.resources.gpu_bind.clear();
    }
    if (flags.given("mem") || flags.given("mem-per-cpu"))
        unset_variable(request.context.environment, "SLURM_MEM_PER_GPU");
}

/// Those of the old flags stay, unless a new one replaces them.
void update_flag_variables(const Flags& flags, Request& request) {
    Request blank;
    slurm::add_flag_variables(flags, blank);
    for (const std::string& variable : blank.context.environment) {
        const auto [name, value] = cut(variable, '=');
        set_variable(request.context.environment, name, value);
    }
}

} // namespace

int rerun_command(Invocation& invocation) {
    Flags flags("corral rerun [OPTIONS] ID",
                "Submits an ended batch job again, with its script, folder, environment and flags, "
                "and prints the new id. These flags replace its own.");
    RequestFlags asked;
    Batch batch;
    bool only_failed = false;
    bool wait = false;
    flags.flag("--failed", "Only what did not complete, such as an array's failed elements",
               only_failed);
    add_batch_flags(flags, asked, batch, wait);
    invocation.add_global_flags(flags);
    flags.examples("corral rerun 42\ncorral rerun 42 --failed --mem 16G\n"
                   "corral rerun 42_7 --export ALL,DEBUG=1");
    // The command line is read twice: it names the job, and then it wins over the job's flags.
    const Id id = single_id(flags.parse(invocation.arguments), "rerun");
    if (only_failed && flags.given("array"))
        fail_invalid("--failed and --array each choose the elements; give one of them");
    invocation.require_local("rerun");
    refuse_under_slurm("submit jobs there with sbatch");

    const Value options = NodeClient(invocation)
                              .call("GetSubmission",
                                    [&](bus::Message& call) {
                                        call.append("s", id.text().c_str())
                                            .append_options(Value().set("failed", only_failed));
                                    })
                              .read();
    const auto command = from_value<std::vector<std::string>>(options["command"]);
    batch = from_value<Batch>(options);
    asked.request = from_value<Request>(options);
    make_room_for(flags, asked.request);
    asked.override_memory([&] { flags.parse(invocation.arguments); }, false);
    Request request = asked.finish_again();
    update_flag_variables(flags, request);

    Narrator narrator;
    return announce_job(
        invocation, submit_batch(invocation, command, request, batch, asked.test_only, narrator),
        wait);
}

} // namespace corral::cli
