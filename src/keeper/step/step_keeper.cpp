#include "keeper/step/step_keeper.h"

#include "base/overloaded.h"
#include "base/program.h"
#include "job/signal_names.h"
#include "keeper/custody.h"
#include "keeper/first_step.h"
#include "keeper/roll_call.h"
#include "protocol/client.h"

#include <csignal>

namespace corral {

StepKeeper::StepKeeper(StepBrief brief, Fd parent, Fd client)
    : brief_(std::move(brief)), status_(brief_.step.status),
      life_(client ? Stage::AwaitingBoth : Stage::AwaitingGo,
            [this](Action action, Detail& detail) { perform(action, detail); }),
      // The socket closes before a crashing parent has dumped core, so it tells sooner than a
      // pidfd.
      parent_(
          loop_, std::move(parent), [this](Message message) { on_message(std::move(message)); },
          [this] {
              end({State::Lost, "its job keeper died"});
          }),
      reaper_(loop_, [this] { life_.raise(Event::ProcessesChanged); }),
      terminate_(loop_.on_signal(SIGTERM, [this] { end(why_stopped(status_.record)); })),
      // The job keeper times the first step, whose limit is the job's.
      countdown_(
          loop_, status_.id().is_leader() ? Warning() : brief_.step.request.warning,
          [this] { warn(); }, [this](Cause cause) { end(std::move(cause)); }) {
    if (!status_.id().is_leader())
        countdown_.set_limit(status_.record.time_limit);
    if (client)
        client_.emplace(
            loop_, std::move(client), ClientWord::size,
            [this](Packet packet) { on_client(std::move(packet)); }, [this] { on_client_gone(); });
}

void StepKeeper::run() {
    try {
        loop_.run();
    } catch (const Error& error) {
        // If writing the record fails, or even ending the step, this process exits, and the job
        // keeper clears up.
        if (life_.stage() == Stage::Done)
            throw;
        end({State::Failed, error.what(), {}, {exit_corral_failed, {}}});
        loop_.run();
    }
}

void StepKeeper::on_message(Message message) {
    if (const auto command = message::read_command(message))
        obey(*command, std::move(message.fds));
    else if (auto go = message.as<message::Go>())
        life_.raise(Event::Go, {.go = std::move(go)});
    else if (message.as<message::RollCall>())
        parent_.send(message::Present{});
    else if (const auto freeze = message.as<message::WasFrozen>())
        on_thaw(monotonic_now() - freeze->since);
    else if (const auto step = message.as<message::DetachedStep>(); step && step->alive)
        detached_steps_.insert(step->id);
    else if (step)
        detached_steps_.erase(step->id);
}

void StepKeeper::obey(const message::Command& command, std::vector<Fd> attachments) {
    std::visit(Overloaded{
                   [this](const message::Update& update) {
                       update.apply(status_.record);
                       if (update.time_limit && !status_.id().is_leader())
                           countdown_.set_limit(status_.record.time_limit);
                       throttle_ = update.throttle ? update.throttle : throttle_;
                       if (Sweep* sweep = running_sweep(); sweep && update.throttle)
                           sweep->throttle(*update.throttle);
                   },
                   [this](const message::UseSlots& order) {
                       if (Sweep* sweep = running_sweep())
                           sweep->use_slots(order);
                   },
                   [this](const message::Explain& wait) {
                       life_.raise(Event::Explained, {.waits_for = wait.reason});
                   },
                   [this](const message::Signal& signal) { signal_tasks(signal); },
                   [this](const message::Suspend& order) {
                       life_.raise(order.suspended ? Event::Suspend : Event::Resume);
                   },
                   [&](const message::Attach&) {
                       if (!attachments.empty())
                           life_.raise(Event::Attach, {.fds = std::move(attachments)});
                   },
                   [this](const message::End& order) {
                       if (!order.id.is_command())
                           stop_sparing();
                       if (!order.id.is_command())
                           life_.raise(order.cause.state == State::OutOfMemory ? Event::OutOfMemory
                                                                               : Event::End,
                                       {.cause = order.cause,
                                        .with_job = !order.id.is_step(),
                                        .warned = order.warned});
                       else if (Sweep* sweep = running_sweep())
                           sweep->end_command(order.id.command_number(), order.cause);
                   },
                   [this](const message::Alert& alert) { this->alert(alert.text); },
                   [this](const message::Recapture&) {
                       if (escapes_)
                           escapes_->look_now();
                   },
                   // The job keeper makes an End or a Suspend of these.
                   [](const message::Cancel&) {},
                   [](const message::StandAside&) {},
               },
               command);
}

void StepKeeper::on_thaw(Usec frozen) {
    countdown_.discount(frozen);
    if (Sweep* sweep = running_sweep())
        sweep->discount(frozen);
    announce(status_.progress.phase, status_.progress.reason);
}

void StepKeeper::on_client(Packet packet) {
    const ClientWord word = ClientWord::decode(packet.data, packet.fds.size());
    if (word.verb == ClientWord::Verb::Lend) {
        if (!workload_)
            lent_[word.number] = std::move(packet.fds[0]);
        return;
    }
    const message::Signal signal{status_.id(), word.number};
    // A wait for resources can take days, and the signal would be stale by then.
    const bool is_queued =
        status_.progress.phase == Phase::Pending && !status_.progress.reason.empty();
    const bool ends_waiting = !any_task_started() && (is_queued || asks_to_end(signal));
    const bool is_job_control = word.number == SIGSTOP || word.number == SIGCONT;
    if (word.verb == ClientWord::Verb::Begin)
        life_.raise(Event::ClientBegan, {.fds = std::move(packet.fds)});
    else if (is_job_control || (word.verb == ClientWord::Verb::Signal && !ends_waiting))
        signal_tasks(signal);
    else
        end({State::Cancelled, "its client got " + signal_name(word.number), status_.record.user,
             ends_waiting ? Outcome{{}, word.number} : Outcome()});
}

void StepKeeper::on_client_gone() {
    life_.raise(brief_.step.request.detach ? Event::DetachedClientLeft : Event::End,
                {.cause = {State::Cancelled, "its client went away"}});
}

/// These do not wait for the end of a launch, which may be what hangs.
bool StepKeeper::asks_to_end(const message::Signal& signal) {
    const int number = signal.number;
    return !signal.warning && (number == SIGHUP || number == SIGINT || number == SIGQUIT ||
                               number == SIGTERM || number == SIGKILL);
}

void StepKeeper::signal_tasks(const message::Signal& signal) {
    // Slurm calls such a step cancelled, and says by whom.
    if (signal.number == SIGKILL && status_.followable)
        status_.record.cancelled_by = signal.by;
    // What holds up the first task may never let go, and no task could outlive this signal.
    if (signal.number == SIGKILL && !any_task_started())
        return end(
            {State::Failed, "it got SIGKILL before its tasks had started", {}, {{}, SIGKILL}});
    if (owed_signals_) {
        // Once each, as the kernel keeps them; and the later of a stop and a continue counts.
        std::erase_if(*owed_signals_,
                      [&](const auto& owed) { return owed.number == signal.number; });
        owed_signals_->push_back(signal);
    }
    if (workload_ && (!owed_signals_ || asks_to_end(signal)))
        workload_->signal(signal);
}

void StepKeeper::warn() {
    const Warning& warning = brief_.step.request.warning;
    signal_tasks({status_.id(), *warning.signal, true, warning.to_leader});
}

Workload::Handlers StepKeeper::workload_handlers() {
    return {
        .rank_ready =
            [this](RankStart start) { life_.raise(Event::RankReady, {.start = std::move(start)}); },
        .all_started = [this] { life_.raise(Event::AllStarted); },
        .rank_exited = [this](int rank, int status) { on_rank_exit(rank, status); },
        .processes_changed = [this] { life_.raise(Event::ProcessesChanged); },
        .memory_changed = [this] { life_.raise(Event::MemoryChanged); },
        .commands_spooled = [this] { on_commands_spooled(); },
        .command_stuck = [this](std::string reason) { on_command_stuck(std::move(reason)); },
        .mpi_failed = [this](pmi::Fault fault) { on_mpi_fault(std::move(fault)); },
        .mpi_late = [this] { life_.raise(Event::ServerLate); },
        .helpers_stuck = [this] { life_.raise(Event::HelpersUnkillable); },
        .failed = [this](Cause cause) { end(std::move(cause)); },
    };
}

/// The client has room for only a few small messages, and has the rest from the record.
void StepKeeper::tell_of_failure(int rank, int status) {
    constexpr int most_told = 16;
    if (client_ && brief_.step.request.as_slurm && !cause_ && ++failures_told_ <= most_told)
        send_or_drop(client_->socket(),
                     Message::of(message::TaskFailed{rank, Outcome::of(status)}));
}

/// What is left of a preempted step gets its SIGTERM, and no more than the usual grace.
void StepKeeper::stop_sparing() {
    const std::optional<Usec> until = std::exchange(spared_until_, std::nullopt);
    if (!until || life_.stage() != Stage::Stopping)
        return;
    workload_->terminate(true);
    grace_ =
        raise_after(std::min(*until - monotonic_now(), brief_.policy.kill_wait), Event::GraceOver);
}

void StepKeeper::on_rank_exit(int rank, int status) {
    if (spared_until_ && !workload_->ranks().any_running())
        stop_sparing();
    if (const auto wait = brief_.step.request.wait_for_tasks; wait && !stragglers_)
        stragglers_ = loop_.after(*wait, [=, this] {
            if (workload_->any_task_running())
                end({State::Failed,
                     format("rank {} ended {} ago (--wait)", rank, format_duration(*wait))});
        });
    if (status != 0 && status_.record.ntasks > 1)
        tell_of_failure(rank, status);
    if (status == 0 || record_.first_failed_rank)
        return;
    life_.raise(Event::MemoryChanged); // If the kernel killed it, that is the cause.
    const std::string reason = format("rank {} {}", rank, describe_wait_status(status));
    life_.raise(Event::RankFailed, {{State::Failed, reason, {}, Outcome::of(status)}, rank});
}

/// A rank that the kernel or systemd has killed looks to MPI like one that failed.
void StepKeeper::on_mpi_fault(pmi::Fault fault) {
    life_.raise(Event::MemoryChanged);
    if (termination_pending())
        end(why_stopped(status_.record));
    end(std::move(fault.cause), fault.rank);
}

/// In this order, so that a command which is no longer said to run has its record.
void StepKeeper::on_commands_spooled() {
    parent_.send(message::CommandsEnded{status_.id()});
    workload_->describe_commands(status_.progress);
    parent_.send(message::Progressed{status_.id(), status_.progress});
}

/// The sweep goes on in its other slots. But the daemon looks for a drain only when it hears that
/// something is completing, so it is told that first.
void StepKeeper::on_command_stuck(std::string reason) {
    message::Progressed news{status_.id(), status_.progress};
    news.progress.phase = Phase::Completing;
    parent_.send(news);
    announce(status_.progress.phase, std::move(reason));
}

void StepKeeper::end(Cause cause, std::optional<int> rank) {
    const Event event = cause.state == State::Lost          ? Event::Lost
                        : cause.state == State::OutOfMemory ? Event::OutOfMemory
                                                            : Event::End;
    life_.raise(event, {std::move(cause), rank});
}

Watch StepKeeper::raise_after(Usec delay, Event event) {
    return loop_.after(delay, [this, event] { life_.raise(event); });
}

} // namespace corral
