// salloc.
#include "cli/run/run.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/launching.h"
#include "cli/slurm/refusals.h"
#include "cli/table.h"

#include <unistd.h>

namespace corral::cli::slurm {
namespace {

class AllocationNarrator : public SlurmNarrator {
public:
    explicit AllocationNarrator(const Arguments& given)
        : SlurmNarrator(given), rings_(given.has("bell") && !given.has("no-bell")) {}

    bool speaks_first() const override { return true; }
    void detached(const Id&) override {}

    void waiting(const Id& step, const std::string& reason) override {
        if (!has_waited())
            say(format("Pending job allocation {}", step.job()));
        SlurmNarrator::waiting(step, reason);
    }

    void starting(const Id& step) override {
        SlurmNarrator::starting(step);
        say(format("Granted job allocation {}", step.job()));
        if (rings_ && isatty(STDOUT_FILENO))
            print("\a");
    }

    int foiled(const Obstacle& obstacle) override {
        say_error(obstacle.message);
        return 1;
    }

    int ended(const Record& step, bool by_corral) override {
        if (by_corral)
            say_error(step.reason.value_or(""));
        say(by_corral ? format("Job allocation {} has been revoked.", step.id.job())
                      : format("Relinquishing job allocation {}", step.id.job()));
        return by_corral ? 1 : step.exit_status();
    }

private:
    bool rings_;
};

int run_salloc(Invocation& invocation, const Arguments& given) {
    try {
        AllocCommand command(invocation);
        // Programs such as Lightning tell such a job by this name.
        if (!given.has("no-shell"))
            command.flags.set("job-name", "interactive");
        take_job_options(Salloc, given, command.flags, command.asked);
        command.launcher.narrator = std::make_unique<AllocationNarrator>(given);
        return command.run(given.rest,
                           [&](Request& request) { add_flag_variables(command.flags, request); });
    } catch (const Error& error) {
        return refuse(error, error.kind() == ErrorKind::Busy ? "Unable to allocate resources"
                                                             : "Job submit/allocate failed");
    }
}

} // namespace

Command salloc() {
    return {"salloc [OPTIONS] [COMMAND [ARGUMENT...]]",
            "Makes a job and runs a command, or a shell, in it. It ends with the command.",
            job_options(Salloc),
            run_salloc,
            Flagging::BeforeCommand,
            [](Invocation& invocation, std::string_view flag) {
                return AllocCommand(invocation).flags.describe(flag);
            }};
}

} // namespace corral::cli::slurm
