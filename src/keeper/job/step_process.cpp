#include "keeper/job/step_process.h"

#include "base/program.h"
#include "job/events.h"
#include "keeper/slurm/slurm_keeper.h"
#include "keeper/step/step_keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace corral {
namespace {

/// A forked process takes a fault for each page that it first touches. A spare has time for those.
void rehearse() {
    message::Brief brief;
    brief.step.status.record.id = Id(1, 0);
    const Record record =
        unseal(seal(Message::of(brief))).as<message::Brief>().value().step.status.record_now();
    to_json(to_value(record));
    event::about(record, event::fault, record.title());
}

/// Destroying the keeper would only copy pages that this process shares with the job keeper.
template <class Keeper>
[[noreturn]] void run_and_exit(Keeper&& keeper) {
    keeper.run();
    _exit(0);
}

[[noreturn]] void keep(const Paths& paths, message::Brief& given, std::optional<CgroupTree> cgroups,
                       Fd parent, Fd client) {
    StepBrief brief{paths, given.policy, given.cgroup_root, std::move(given.step),
                    std::move(cgroups)};
    if (brief.step.status.is_slurms())
        run_and_exit(SlurmKeeper(std::move(brief), std::move(parent), std::move(client)));
    run_and_exit(StepKeeper(std::move(brief), std::move(parent), std::move(client)));
}

void await_brief(const Paths& paths, Fd parent, Record& subject) {
    std::optional<CgroupTree> cgroups;
    mask_signals(SIG_UNBLOCK, {SIGTERM}); // While it is blank it has nothing to put in order.
    while (auto packet = await_packet(parent.get(), largest_message_packet)) {
        Message message = unseal(std::move(*packet));
        if (const auto enter = message.as<message::Enter>(); enter && !cgroups) {
            subject.id = enter->id;
            cgroups.emplace(enter->id.cgroup(enter->cgroup_root));
            rehearse();
        } else if (auto given = message.as<message::Brief>()) {
            mask_signals(SIG_BLOCK, {SIGTERM});
            subject = given->step.status.record;
            keep(paths, *given, std::move(cgroups), std::move(parent), message.take_fd());
        }
    }
}

/// Never returns, so that nothing of the job keeper's runs in this process, destructors included.
[[noreturn]] void run_step_keeper(const Paths& paths, Fd parent, message::Brief* brief, Fd client) {
    Record subject;
    try {
        prctl(PR_SET_NAME, "corral-step");
        mask_signals(SIG_BLOCK, users_signals());
        close_fds_except(
            {std::min(parent.get(), client.get()), std::max(parent.get(), client.get())});
        if (brief) {
            subject = brief->step.status.record;
            keep(paths, *brief, std::nullopt, std::move(parent), std::move(client));
        }
        await_brief(paths, std::move(parent), subject);
        _exit(0);
    } catch (const std::exception& error) {
        event::about(subject, event::fault,
                     format("the keeper of {} failed: {}", subject.id.title(), error.what()))
            .send();
        _exit(exit_corral_failed);
    }
}

StepProcess fork_step_keeper(const Paths& paths, message::Brief* brief, int client) {
    auto [ours, theirs] = make_socket_pair();
    const pid_t pid = check(fork(), "cannot fork a step keeper");
    if (pid == 0)
        run_step_keeper(paths, std::move(theirs), brief, Fd(client));
    return {pid, std::move(ours)};
}

} // namespace

StepProcess fork_spare_keeper(const Paths& paths) {
    return fork_step_keeper(paths, nullptr, -1);
}

StepProcess brief_step_keeper(const Paths& paths, std::optional<StepProcess> spare,
                              message::Brief& brief, const Fd& client) {
    if (!spare)
        return fork_step_keeper(paths, &brief, client.get());
    send_or_drop(spare->socket.get(),
                 Message::of(brief, client ? Fd::duplicate(client.get()) : Fd()));
    return std::move(*spare);
}

} // namespace corral
