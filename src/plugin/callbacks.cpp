// What the SPANK plugin does in slurmstepd.
//
// Every callback succeeds, whatever happens: a failure would fail the job, or drain the node.
#include "base/journal.h"
#include "base/text.h"
#include "plugin/spank_api.h"
#include "plugin/step_link.h"

namespace corral::slurm {
namespace {

constexpr JournalEvent unwatched{"5b7e2c94d8a14f63b0e9a6c3f1d7284e", Priority::Warning};

/// SPANK passes no state between callbacks, and a slurmstepd has one step.
struct Step {
    Registration registration;
    std::optional<StepLink> link;
    bool complained = false;
};

Step& this_step() {
    static Step& step = *new Step; // No destructor runs in the tasks that slurmstepd forks.
    return step;
}

template <class T>
T item(spank_t spank, spank_item_t which) {
    T value{};
    spank_get_item(spank, which, &value);
    return value;
}

std::string variable(spank_t spank, const char* name) {
    char value[4096] = {};
    return spank_getenv(spank, name, value, sizeof value) == ESPANK_SUCCESS ? value : "";
}

std::string step_name(uint32_t id) {
    return id == SLURM_BATCH_SCRIPT       ? "batch"
           : id == SLURM_EXTERN_CONT      ? "extern"
           : id == SLURM_INTERACTIVE_STEP ? "interactive"
                                          : std::to_string(id);
}

Registration describe(spank_t spank) {
    const auto step_id = item<uint32_t>(spank, S_JOB_STEPID);
    Registration step;
    step.job_id = std::to_string(item<uint32_t>(spank, S_JOB_ID));
    step.step_id = step_name(step_id);
    step.account = variable(spank, "SLURM_JOB_ACCOUNT");
    step.name = variable(spank, "SLURM_JOB_NAME");
    step.cwd = variable(spank, "PWD");
    step.uid = item<uid_t>(spank, S_JOB_UID);
    step.ntasks = std::max(static_cast<int>(item<uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT)), 1);
    step.cpus = step_id == SLURM_EXTERN_CONT ? 0 : item<uint16_t>(spank, S_JOB_NCPUS);
    if (const auto megabytes = item<uint64_t>(spank, S_STEP_ALLOC_MEM))
        step.memory = mebibyte * static_cast<int64_t>(megabytes);
    return step;
}

std::vector<std::string> command_of(spank_t spank) {
    int count = 0;
    char** words = nullptr;
    spank_get_item(spank, S_JOB_ARGV, &count, &words);
    std::vector<std::string> command;
    for (int i = 0; words && i < count && words[i] && i < 1000; ++i)
        command.emplace_back(words[i]);
    return command;
}

Usec patience(int count, char** options) {
    Usec timeout = 2s;
    for (const std::string_view option : std::vector(options, options + count)) {
        if (!option.starts_with("timeout="))
            fail_invalid("plugstack.conf: the only option is timeout=, not \"{}\"", option);
        timeout = parse_time_span(cut(option, '=').second);
    }
    return timeout;
}

template <class Work>
int fail_open(Work work) noexcept {
    Step& step = this_step();
    try {
        work(step);
    } catch (const std::exception& error) {
        const Registration& known = step.registration;
        if (!std::exchange(step.complained, true))
            JournalEntry(unwatched, format("slurm:{}.{} goes on without waiting for corral: {}",
                                           known.job_id, known.step_id, error.what()))
                .field("CORRAL_SLURM_JOB_ID", known.job_id)
                .field("CORRAL_SLURM_STEP_ID", known.step_id)
                .send();
    }
    return ESPANK_SUCCESS;
}

int rank_of(spank_t spank) {
    return static_cast<int>(item<uint32_t>(spank, S_TASK_GLOBAL_ID));
}

} // namespace
} // namespace corral::slurm

using namespace corral::slurm;

extern "C" int corral_step_begins(spank_t spank, int count, char** options) {
    return fail_open([&](Step& step) {
        step.registration = describe(spank);
        step.link.emplace(command_of(spank), step.registration, patience(count, options));
    });
}

extern "C" int corral_task_forked(spank_t spank, int, char**) {
    return fail_open([&](Step& step) {
        if (step.link)
            step.link->task_forked(rank_of(spank), item<pid_t>(spank, S_TASK_PID));
    });
}

extern "C" int corral_task_exited(spank_t spank, int, char**) {
    return fail_open([&](Step& step) {
        if (step.link)
            step.link->task_exited(rank_of(spank), item<int>(spank, S_TASK_EXIT_STATUS));
    });
}

extern "C" int corral_step_ends(spank_t, int, char**) {
    return fail_open([](Step& step) {
        if (step.link)
            step.link->say_goodbye();
    });
}
