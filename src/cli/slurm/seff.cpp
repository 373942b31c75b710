// seff.
#include "cli/describe.h"
#include "cli/slurm/accounts.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/selection.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "job/slurm_words.h"

namespace corral::cli::slurm {
namespace {

std::string seff_size(Bytes size) {
    auto amount = static_cast<double>(size.count()) / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit < 4; ++unit)
        amount /= 1024;
    return format("{:.2f} {}B", amount, "KMGTP"[unit]);
}

std::string describe_efficiencies(const Row& job) {
    const Record& record = *job.record;
    // The peak of all its processes together, where the kernel counts that.
    const Bytes used = record.memory_anon_peak.value_or(record.max_task_rss.value_or(Bytes(0)));
    const Bytes asked = job.memory().value_or(Bytes(0));
    const double share =
        asked > Bytes(0) ? static_cast<double>(used.count()) / static_cast<double>(asked.count())
                         : 0;
    return format(
        "CPU Utilized: {}\nCPU Efficiency: {:.2f}% of {} core-walltime\n"
        "Job Wall-clock time: {}\nMemory Utilized: {}\nMemory Efficiency: {:.2f}% of {}\n",
        format_clock(record.usage.cpu().value_or(0us)), cpu_efficiency(record).value_or(0) * 100,
        format_clock(job.elapsed() * job.cpus()), format_clock(job.elapsed()), seff_size(used),
        share * 100, seff_size(asked));
}

int run_seff(Invocation& invocation, const Arguments& given) {
    if (given.rest.size() != 1)
        fail_invalid("name one job, as in \"seff 42\"");
    const Id id = JobSpec::parse(given.rest[0]).first_id();
    const Row job(std::make_shared<View>(NodeClient(invocation).status(id)));
    if (job.record->array)
        fail_invalid(
            "{0} is an array; name an element, like {0}_{1} (or see \"corral report {0}\")", id,
            IndexSet::parse(job.record->array->indices).front());
    const Owner& user = owner(job.record->uid);
    std::string text = format("Job ID: {}\n", job.raw_id());
    if (job.array_tasks())
        text += format("Array Job ID: {}\n", job.id());
    text +=
        format("Cluster: {}\nUser/Group: {}/{}\nState: {}{}\n", cluster_name, user.name, user.group,
               job.state(),
               job.view->alive ? "" : format(" (exit code {})", cut(job.exit_code(), ':').first));
    text += job.cpus() == 1 ? "Cores: 1\n" : format("Nodes: 1\nCores per node: {}\n", job.cpus());
    text += job.is_pending() ? "Efficiency not available for jobs in the PENDING state.\n"
                             : describe_efficiencies(job);
    print(text +
          format("\n\"corral report {}\" says more, and what to ask for next time.\n", job.id()));
    return 0;
}

} // namespace

Command seff() {
    return {"seff JOB", "Says how well a job used its CPUs and its memory.", {}, run_seff};
}

} // namespace corral::cli::slurm
