#include "keeper/step/step_keeper.h"

#include "base/overloaded.h"
#include "base/program.h"
#include "job/events.h"
#include "job/signal_names.h"
#include "keeper/custody.h"
#include "protocol/client.h"

#include <csignal>

namespace corral {
namespace {

/// Few enough that a client that is not reading still has room for the result.
constexpr int most_repeated_notices = 16;

const Warning no_warning;

} // namespace

StepKeeper::StepKeeper(StepBrief brief, Fd parent, Fd client)
    : brief_(std::move(brief)), status_(brief_.step.status),
      // The socket closes before a crashing parent has dumped core, so it tells sooner than a
      // pidfd.
      parent_(
          loop_, std::move(parent), [this](Letter letter) { on_letter(std::move(letter)); },
          [this] {
              end({State::Lost, "its job keeper died"});
          }),
      reaper_(loop_, [this] { settle(); }),
      terminate_(loop_.on_signal(SIGTERM, [this] { end(stopped_by_systemd()); })),
      // The job keeper times the first step, whose limit is the job's.
      countdown_(
          loop_, status_.id().is_leader() ? no_warning : brief_.step.request.warning,
          [this] { signal_tasks(*brief_.step.request.warning.signal); },
          [this](Cause cause) { end(std::move(cause)); }),
      spawner_(loop_, [this](Cause cause) { end(std::move(cause)); }) {
    if (!status_.id().is_leader())
        countdown_.set_limit(status_.record.time_limit);
    if (client)
        client_.emplace(
            loop_, std::move(client), ClientWord::size,
            [this](Packet packet) { on_client(std::move(packet)); },
            [this] {
                if (!brief_.step.request.detach || !client_fds_)
                    end({State::Cancelled, "its client went away"});
            });
    else
        client_fds_.emplace();
}

void StepKeeper::run() {
    try {
        loop_.run();
    } catch (const Error& error) {
        // If even ending it fails, this process exits, and the job keeper clears up.
        end({State::Failed, error.what(), {}, {exit_corral_failed, {}}});
        loop_.run();
    }
}

void StepKeeper::on_letter(Letter letter) {
    if (const auto command = message::read_command(letter)) {
        obey(*command, letter.take_fd());
    } else if (auto go = letter.as<message::Go>(); go && !go_ && stage_ == Stage::Waiting) {
        go_ = std::move(go);
        status_.grant = go_->grant;
        if (std::string& cwd = brief_.step.request.context.cwd; cwd.empty())
            status_.record.cwd = cwd = go_->identity.home;
        if (brief_.step.request.context.program_in_scratch)
            brief_.step.command[0].insert(0, go_->scratch + "/");
        announce(Phase::Starting);
        start_if_ready();
    }
}

void StepKeeper::obey(const message::Command& command, Fd attachment) {
    std::visit(Overloaded{
                   [this](const message::Update& update) {
                       update.apply(status_.record);
                       if (update.time_limit && !status_.id().is_leader())
                           countdown_.set_limit(status_.record.time_limit);
                   },
                   [this](const message::Explain& wait) {
                       if (!go_)
                           announce(Phase::Pending, wait.reason);
                   },
                   [this](const message::Signal& signal) { signal_tasks(signal.number); },
                   [this](const message::Suspend& order) { set_suspended(order.suspended); },
                   [&](const message::Attach&) { attach(std::move(attachment)); },
                   [this](const message::End& order) { end(order.cause); },
                   [](const message::Cancel&) {}, // The job keeper makes an End of it.
               },
               command);
}

void StepKeeper::on_client(Packet packet) {
    const ClientWord word = ClientWord::decode(packet.data, packet.fds.size());
    const bool ends_waiting = !any_task_started();
    const bool is_job_control = word.signal == SIGSTOP || word.signal == SIGCONT;
    if (word.verb == ClientWord::Verb::Begin) {
        if (client_fds_)
            return;
        client_fds_ = std::move(packet.fds);
        start_if_ready();
    } else if (is_job_control || (word.verb == ClientWord::Verb::Signal && !ends_waiting)) {
        signal_tasks(word.signal);
    } else {
        end({State::Cancelled, "its client got " + signal_name(word.signal), status_.record.user,
             ends_waiting ? Outcome{{}, word.signal} : Outcome()});
    }
}

void StepKeeper::start_if_ready() {
    if (stage_ != Stage::Waiting || !go_ || !client_fds_)
        return;
    enclosure_.emplace(brief_.take_enclosure());
    enclosure_->confine(go_->grant, go_->job_grant);
    const Cgroup& tasks = enclosure_->tasks();
    status_.record.cpu_confinement = enclosure_->has_cpuset() ? "cpuset" : "affinity";
    population_.emplace(loop_, tasks, "cgroup.events", [this] { settle(); });
    memory_events_.emplace(loop_, tasks, "memory.events", [this] { check_memory(); });
    probe_.emplace(
        loop_, tasks,
        open_energy_account(brief_.paths, status_.record, go_->grant, tasks.files().path()));
    mpi_.emplace(loop_, reaper_, *enclosure_, brief_.step, *go_,
                 [this](pmi::Fault fault) { on_mpi_fault(std::move(fault)); });
    ranks_.emplace(spawner_, reaper_, tasks, brief_.step, *go_,
                   [this](int rank, int status) { on_rank_exit(rank, status); });

    if (status_.resources.sweep)
        sweep_.emplace(
            loop_, reaper_, brief_, *go_, tasks,
            Sweep::Handlers{[this] { parent_.send(message::CommandsEnded{status_.id()}); },
                            [this](Cause cause) { end(std::move(cause)); }});

    StreamPlan plan = plan_streams(status_.record, brief_.step.request,
                                   brief_.step.batch ? Writer::Script : Writer::Task);
    plan.program = brief_.step.command[0];
    plan.search_path = ranks_->environment().get("PATH");
    stage_ = Stage::Running;
    status_.progress.start = wall_now();
    status_.progress.output_files = plan.output_files();
    countdown_.start();
    if (starts_suspended_)
        set_suspended(true);
    if (plan.needs_helper())
        start_helper(plan);
    else
        start_ranks(plan);
}

void StepKeeper::start_helper(const StreamPlan& plan) {
    const Fd null = open_null();
    std::vector<Fd> given = std::exchange(*client_fds_, {});
    helper_.emplace(loop_, spawner_, reaper_, enclosure_->helper(), go_->identity,
                    brief_.step.request.context, plan,
                    given.size() == 3 ? numbers_of(given) : std::vector(3, null.get()),
                    HelperLink::Handlers{
                        [this](const std::vector<int>& fds, std::vector<std::string> variables) {
                            start_rank(fds, std::move(variables));
                        },
                        [this](Cause cause) { end(std::move(cause)); }});
    if (given.size() == 1)
        attach(std::move(given[0]));
    if (early_viewer_)
        attach(std::move(early_viewer_));
}

/// One rank a turn of the loop, so that a wide launch delays nothing else.
void StepKeeper::start_ranks(const StreamPlan& plan) {
    const auto shared = std::make_shared<StreamPlan>(plan);
    next_rank_ = loop_.repeat([this, shared] {
        const Fd null = open_null();
        const auto& streams = shared->ranks.at(static_cast<size_t>(ranks_->started()));
        std::vector<int> fds;
        for (size_t i = 0; i < 3; ++i)
            fds.push_back(streams[i] == StreamPlan::client && client_fds_->size() == 3
                              ? (*client_fds_)[i].get()
                              : null.get());
        start_rank(fds, {});
    });
}

void StepKeeper::start_rank(std::vector<int> fds, std::vector<std::string> variables) {
    if (stage_ != Stage::Running)
        return;
    const Fd feeder = sweep_ ? sweep_->take_feeders_socket() : Fd();
    if (feeder)
        fds.push_back(feeder.get());
    mpi_->add_rank_variables(ranks_->started(), variables);
    const pid_t task = ranks_->start_next(fds, std::move(variables));
    for (const int signal : owed_signals_)
        signal_spawned(task, signal);
    if (!ranks_->all_started())
        return;
    next_rank_.reset();
    client_fds_->clear();
    const Record started = status_.record_now();
    Spool(brief_.paths.spool()).mark_started(started);
    event::log_start(started);
    spawner_.close([this] {
        if (stage_ == Stage::Running && status_.progress.phase == Phase::Starting)
            announce(Phase::Running);
    });
}

void StepKeeper::signal_tasks(int signal) {
    // What holds up the first task may never let go, and no task could outlive this signal.
    if (signal == SIGKILL && !any_task_started())
        return end(
            {State::Failed, "it got SIGKILL before its tasks had started", {}, {{}, signal}});
    if (!ranks_ || !ranks_->all_started()) {
        // Once each, as the kernel keeps them; and the later of a stop and a continue counts.
        std::erase(owed_signals_, signal);
        owed_signals_.push_back(signal);
    }
    if (ranks_)
        ranks_->signal(signal);
    if (sweep_)
        sweep_->signal(signal);
}

void StepKeeper::set_suspended(bool suspended) {
    if (stage_ == Stage::Waiting)
        starts_suspended_ = suspended;
    if (stage_ != Stage::Running)
        return;
    if (sweep_)
        sweep_->set_paused(suspended);
    enclosure_->tasks().freeze(suspended);
    countdown_.set_paused(suspended);
    announce(suspended ? Phase::Suspended : Phase::Running);
}

void StepKeeper::attach(Fd viewer) {
    if (helper_)
        helper_->attach(std::move(viewer));
    else if (stage_ == Stage::Waiting)
        early_viewer_ = std::move(viewer);
}

void StepKeeper::on_rank_exit(int rank, int status) {
    spawner_.collect();
    mpi_->on_rank_exit(rank, status);
    if (status == 0 || cause_ || record_.first_failed_rank)
        return;
    check_memory();
    if (cause_)
        return;
    record_.first_failed_rank = rank;
    record_.reason = format("rank {} {}", rank, describe_wait_status(status));
    if (brief_.step.request.kill_on_bad_exit && status_.record.ntasks > 1)
        end({State::Failed, *record_.reason, {}, Outcome::of(status)});
}

void StepKeeper::on_mpi_fault(pmi::Fault fault) {
    check_memory();
    if (termination_pending())
        end(stopped_by_systemd());
    if (cause_)
        return;
    if (fault.rank)
        record_.first_failed_rank = fault.rank;
    end(std::move(fault.cause));
}

void StepKeeper::check_memory() {
    // In a sweep, a command that runs out of memory ends alone.
    const char* events = sweep_ ? "0/memory.events" : "memory.events";
    if (cause_ || !(enclosure_->tasks().number(events, "oom_kill") > 0))
        return;
    record_.first_failed_rank = ranks_->killed_for_memory();
    end(out_of_memory(enclosure_->tasks(), go_->grant.memory, record_.first_failed_rank));
}

void StepKeeper::end(Cause cause) {
    const bool lost = cause.state == State::Lost;
    if (stage_ == Stage::Done || (cause_ && !lost))
        return;
    cause_ = std::move(cause);
    if (stage_ == Stage::Waiting)
        return finish();
    next_rank_.reset();
    if (sweep_)
        sweep_->stop(*cause_);
    if (lost && helper_)
        helper_->kill();
    if (stage_ < Stage::Killing && (lost || cause_->state == State::OutOfMemory)) {
        kill_tasks();
    } else if (stage_ == Stage::Running) {
        stage_ = Stage::Stopping;
        enclosure_->tasks().signal(SIGTERM);
        enclosure_->tasks().signal(SIGCONT);
        enclosure_->tasks().freeze(false);
    }
    // A helper that is still opening files has nothing to pass on.
    if (helper_ && !any_task_started())
        helper_->kill();
    countdown_.set_paused(false);
    grace_ = loop_.after(brief_.policy.kill_wait, [this] {
        if (stage_ == Stage::Stopping)
            kill_tasks();
        // The helper gets a moment more, for what the tasks wrote last.
        if (helper_)
            grace_ = loop_.after(1s, [this] { helper_->kill(); });
        settle();
    });
    announce(Phase::Completing, cause_->reason);
    settle();
}

void StepKeeper::kill_tasks() {
    stage_ = Stage::Killing;
    if (sweep_)
        sweep_->stop({State::Cancelled, "its sweep was interrupted"});
    if (enclosure_->tasks().populated())
        enclosure_->tasks().kill();
    unkillable_ = loop_.after(1s, [this] {
        announce(Phase::Completing, "its last processes have been killed, and are slow to die");
        unkillable_ =
            loop_.after(brief_.policy.unkillable_timeout - 1s, [this] { report_unkillable(); });
    });
}

/// Moves on as far as the state of the processes allows.
void StepKeeper::settle() {
    if (stage_ == Stage::Running && ranks_->all_started() && !ranks_->any_running()) {
        check_memory();
        // systemd signals the tasks and the keeper together, and the tasks may be reaped first.
        if (termination_pending())
            end(stopped_by_systemd());
        if (stage_ == Stage::Running)
            kill_tasks();
    }
    if (stage_ == Stage::Stopping && !ranks_->any_running() && !enclosure_->tasks().populated())
        kill_tasks();
    if (stage_ == Stage::Killing && reaper_.kill_strays().empty() &&
        !enclosure_->tasks().populated()) {
        stage_ = Stage::Flushing;
        unkillable_.reset();
        take_readings();
        mpi_->finish();
        if (helper_)
            helper_->finish();
    }
    if (stage_ == Stage::Flushing && !(helper_ && helper_->running()) && !mpi_->running() &&
        reaper_.kill_strays().empty())
        finish();
}

void StepKeeper::report_unkillable() {
    std::vector<pid_t> stuck = enclosure_->tasks().processes();
    if (stuck.empty())
        stuck = reaper_.kill_strays();
    announce(Phase::Completing, drain_for_unkillable(brief_.paths, status_.record, stuck));
}

void StepKeeper::take_readings() {
    if (sweep_)
        sweep_->finish();
    status_.progress.stopwatch = countdown_.stopwatch();
    Record measured = status_.record_now();
    measured.first_failed_rank = record_.first_failed_rank;
    measured.reason = record_.reason;
    measured.outcome = ranks_->outcome();
    measured.tasks = ranks_->records();
    measured.max_task_rss = reaper_.max_rss();
    probe_->finish(measured);
    record_ = std::move(measured);
}

void StepKeeper::finish() {
    if (stage_ == Stage::Waiting)
        record_ = status_.record_now();
    stage_ = Stage::Done;
    record_.end = wall_now();
    record_.state = record_.outcome.exit_code == 0 ? State::Completed : State::Failed;
    if (cause_)
        record_.take_cause(*cause_);

    message::Ended ended{.record = {}, .by_corral = cause_.has_value()};
    ended.record = Spool(brief_.paths.spool()).finish(record_, ended.spooled);
    // The client first: should this process die in between, the job keeper repeats the record.
    Letter letter = Letter::of(ended);
    if (client_)
        send_or_drop(client_->socket(), {letter.type, letter.body, {}});
    parent_.send(std::move(letter));
    parent_.flush(10s);
    loop_.stop();
}

void StepKeeper::announce(Phase phase, std::string reason) {
    status_.progress.phase = phase;
    status_.progress.reason = std::move(reason);
    status_.progress.stopwatch = countdown_.stopwatch();
    const message::Progressed news{status_.id(), status_.progress};
    parent_.send(news);
    const bool repeats =
        phase == Phase::Pending || status_.progress.stopwatch.suspended(monotonic_now()) > 0us;
    if (client_ && (!repeats || ++repeated_notices_ <= most_repeated_notices))
        send_or_drop(client_->socket(), Letter::of(news));
}

} // namespace corral
