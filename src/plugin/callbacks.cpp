// What the SPANK plugin does in slurmstepd.
//
// Every callback succeeds, whatever happens: a failure would fail the job, or drain the node.
#include "base/journal.h"
#include "base/text.h"
#include "plugin/spank_items.h"
#include "plugin/step_energy.h"
#include "plugin/step_link.h"
#include "spool/slurm_note_files.h"
#include "spool/slurm_notes.h"

namespace corral::slurm {
namespace {

constexpr JournalEvent unwatched{"5b7e2c94d8a14f63b0e9a6c3f1d7284e", Priority::Warning};

/// SPANK passes no state between callbacks, and a slurmstepd has one step.
struct Step {
    Registration registration;
    std::optional<StepLink> link;
    /// The same link once it is whole, for the thread in which Slurm gathers energy.
    std::atomic<StepLink*> shared_link = nullptr;
    bool complained = false;
};

Step& this_step() {
    static Step& step = *new Step; // No destructor runs in the tasks that slurmstepd forks.
    return step;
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

void note_unguarded(spank_t spank) {
    note_unguarded_step(item<uint32_t>(spank, S_JOB_ID));
}

int rank_of(spank_t spank) {
    return static_cast<int>(item<uint32_t>(spank, S_TASK_GLOBAL_ID));
}

} // namespace
} // namespace corral::slurm

using namespace corral;
using namespace corral::slurm;

extern "C" int corral_step_begins(spank_t spank, int count, char** options) {
    fail_open([&](Step& step) {
        const Register described = describe_step(spank);
        step.registration = described.step;
        step.shared_link = &step.link.emplace(described, patience(count, options));
    });
    return fail_open([&](const Step& step) {
        if (!step.link)
            note_unguarded(spank);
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

extern "C" int corral_step_ends(spank_t spank, int, char**) {
    fail_open([](Step& step) {
        if (step.link)
            step.link->say_goodbye();
    });
    return fail_open([&](Step& step) {
        if (step.link && !step.link->is_kept())
            note_unguarded(spank);
    });
}

/// Waits for nobody. Nobody listens if the job had no step here, or the site wants no summaries.
extern "C" int corral_job_ends(spank_t spank, int, char**) {
    return fail_open([&](Step& step) {
        const JobOver over = describe_ending(spank);
        step.registration.job_id = over.job_id;
        step.registration.step_id = "epilog";
        const Paths paths(Mode::System);
        SlurmNotes(paths).add(SlurmNotes::Kind::Epilog);
        if (const Fd keeper = connect_to(socket_folder(paths) + "/" + over.job_id))
            send_or_drop(keeper.get(), Message::of(over));
        else
            SlurmNotes(paths).take_missed(over.job_id);
        if (const Fd summaries = connect_to(summary_socket))
            send_or_drop(summaries.get(), Message::of(over));
    });
}

extern "C" bool corral_step_energy(double* joules, double* watts) noexcept {
    try {
        StepLink* const link = this_step().shared_link;
        const energy::Interim figures = link ? link->energy() : energy::Interim();
        *joules = figures.joules.value_or(0);
        *watts = figures.watts.value_or(0);
        return figures.joules.has_value();
    } catch (const std::exception&) {
        return false;
    }
}
