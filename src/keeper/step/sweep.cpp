#include "keeper/step/sweep.h"

#include "base/channel.h"
#include "base/journal.h"
#include "base/program.h"
#include "base/text.h"
#include "job/signal_names.h"
#include "keeper/custody.h"
#include "keeper/step/process_facts.h"
#include "keeper/step/usage_probe.h"
#include "protocol/signal_mark.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

namespace corral {
namespace {

constexpr int records_a_segment = 500;
constexpr int most_failures_named = 10;
constexpr size_t longest_line_shown = 200;
/// What a command's other processes get after its shell has exited, since a "tee" may still write.
constexpr Usec moment_for_leftovers = 500ms;

/// A /bin/sh that is not bash drops the functions that bash has exported, such as "module".
std::vector<std::string> choose_shell(const std::vector<std::string>& environment) {
    const bool has_functions = std::ranges::any_of(
        environment, [](const std::string& each) { return each.starts_with("BASH_FUNC_"); });
    std::error_code failure;
    if (!has_functions || std::filesystem::equivalent("/bin/sh", "/bin/bash", failure) ||
        access("/bin/bash", X_OK) < 0)
        return {"/bin/sh", "-c"};
    // With xpg_echo, "echo" reads backslashes as it does in such a /bin/sh.
    return {"/bin/bash", "--norc", "-O", "xpg_echo", "-c"};
}

/// The slot's share of the step's GPUs.
std::vector<Gpu> gpus_of(const Grant& step, size_t slot) {
    const auto each = static_cast<ptrdiff_t>(step.gpus.size() / step.slots.size());
    const auto first = step.gpus.begin() + each * static_cast<ptrdiff_t>(slot);
    return each == 0 ? step.gpus : std::vector(first, first + each);
}

} // namespace

Sweep::Sweep(EventLoop& loop, Reaper& reaper, const StepBrief& brief, const message::Go& go,
             const Cgroup& tasks, Handlers handlers)
    : loop_(loop), reaper_(reaper), brief_(brief), go_(go), tasks_(tasks),
      handlers_(std::move(handlers)), spawner_(loop, go.job_grant, handlers_.failed),
      log_(brief.paths.spool(), brief.step.status.id()),
      sync_(loop, reaper, brief.paths, brief.step.status.id()), environment_(brief.step, go),
      shell_(choose_shell(brief.step.request.context.environment)), slots_(go.grant.slots.size()),
      book_(slots_.size()) {
    tasks.delegate({"io", "pids"});
    auto [ours, theirs] = make_socket_pair();
    feeders_socket_ = std::move(theirs);
    results_socket_ = Fd::duplicate(ours.get());
    room_ = loop.on_io(results_socket_.get(), EPOLLOUT, [this] { send_results(); });
    feeder_.emplace(
        loop, std::move(ours), sweep::Order::largest,
        [this](Packet packet) {
            if (const auto count = sweep::Count::decode(packet.data); count && packet.fds.empty())
                tally_.total = count->commands;
            else if (packet.fds.empty())
                on_receipt(sweep::Receipt::decode(packet.data));
            else
                on_order(std::move(packet));
        },
        [] {});
}

void Sweep::greet_feeder(const StreamPlan& plan, const std::vector<Fd>& from_client) {
    has_greeted_ = true;
    const auto file_of = [&](size_t stream) {
        const std::string& target = plan.ranks.at(0).at(stream);
        return target.starts_with('/') ? target : "";
    };
    Fd errors =
        from_client.size() > STDERR_FILENO ? Fd::duplicate(from_client[STDERR_FILENO].get()) : Fd();
    send_or_drop(results_socket_.get(),
                 Message::of(sweep::Greeting{file_of(STDOUT_FILENO), file_of(STDERR_FILENO)},
                             std::move(errors)));
}

std::optional<size_t> Sweep::slot_of(int index) const {
    for (size_t slot = 0; slot < slots_.size(); ++slot)
        if (slots_[slot] && slots_[slot]->order.index == index)
            return slot;
    return std::nullopt;
}

void Sweep::on_order(Packet packet) {
    sweep::Order order = sweep::Order::decode(packet.data, packet.fds.size());
    const auto idle = static_cast<size_t>(std::count(slots_.begin(), slots_.end(), nullptr));
    if (waiting_.size() >= idle || results_.size() >= slots_.size() || slot_of(order.index) ||
        std::ranges::any_of(waiting_,
                            [&](const Command& each) { return each.order.index == order.index; }))
        fail_invalid("its feeder broke the protocol");
    waiting_.push_back({std::move(order), std::move(packet.fds), {}});
    start_waiting();
}

void Sweep::start_waiting() {
    while (!waiting_.empty()) {
        const std::optional<size_t> slot =
            stopped_ || is_interrupted_ ? std::nullopt : book_.take();
        if (!slot && !stopped_ && !is_interrupted_)
            return;
        Command command = std::move(waiting_.front());
        waiting_.pop_front();
        if (slot)
            begin(*slot, std::move(command));
        else // Without an answer, the feeder would wait for it until the grace is over.
            answer({.index = command.order.index, .reason = {}, .started = false});
    }
}

void Sweep::begin(size_t slot, Command command) {
    const sweep::Order& order = command.order;
    Record& record = command.record =
        describe_command(brief_.step.status.record, order.index, order.command);
    record.output_files = order.output_files;
    record.start = wall_now();
    record.attempts = 0;
    spool([&] { log_.started(record); });
    if (stopped_)
        return answer({.index = order.index, .reason = {}, .started = false});
    slots_[slot] = std::make_unique<Command>(std::move(command));
    start(slot);
    plan_rotation();
}

void Sweep::stop(const Cause& cause) {
    stopped_ = stopped_.value_or(cause);
    start_waiting();
}

void Sweep::use_slots(const message::UseSlots& order) {
    book_.obey(order, monotonic_now());
    on_slots_changed();
}

void Sweep::throttle(int most) {
    book_.throttle(most);
    on_slots_changed();
}

void Sweep::on_slots_changed() {
    if (has_greeted_)
        send_or_drop(results_socket_.get(), Message::of(sweep::Room{book_.room()}));
    start_waiting();
    rotate();
}

void Sweep::start(size_t slot) {
    Command& command = *slots_[slot];
    const EachCommand& each = brief_.step.request.each_command;
    Grant grant;
    grant.cpus = go_.grant.slots[slot].cpus;
    grant.charged_cpus = brief_.step.status.resources.cpus_per_task.value_or(1);
    grant.gpus = gpus_of(go_.grant, slot);
    grant.gpu_memory = go_.grant.gpu_memory;
    grant.memory = each.memory;
    grant.swap = each.swap;
    grant.pids = each.pids;
    command.record.take_grant(grant);
    command.record.time_limit = each.time_limit == 0us ? std::nullopt : each.time_limit;

    // Each attempt has a new cgroup: some kernels kill what is cloned into one that was killed.
    const std::string name = format("c{}-{}", command.order.index, ++*command.record.attempts);
    command.attempt = std::make_unique<Attempt>(tasks_.make_task(name, go_.identity.uid));
    Attempt& attempt = *command.attempt;
    attempt.countdown.emplace(loop_, Warning(), nullptr, [this, &command](Cause cause) {
        stop_command(command, std::move(cause));
    });
    attempt.countdown->set_limit(command.record.time_limit);
    attempt.countdown->start();
    attempt.countdown->set_paused(paused_);
    apply_limits(attempt.cgroup, grant);
    if (grant.memory)
        attempt.memory_events.emplace(
            loop_, attempt.cgroup, "memory.events", [this, &command, &attempt] {
                if (attempt.cgroup.number("memory.events", "oom_kill") > 0)
                    kill_command(command);
            });
    const auto overrun = [this, &command](Cause cause) {
        command.attempt->cause = std::move(cause);
        kill_command(command);
    };
    if (!grant.gpus.empty())
        attempt.gpus.emplace(loop_, grant, attempt.cgroup.files().path(),
                             brief_.step.status.resources.gpu_memory ? GpuProbe::Overrun(overrun)
                                                                     : nullptr);

    std::vector<std::string> variables = gpu_variables(grant, go_.job_grant);
    variables.push_back(format("CORRAL_INDEX={}", command.order.index));
    for (std::string& variable : environment_.of_rank(slot))
        variables.push_back(std::move(variable));
    std::vector<char*> environment = environment_.with(variables);
    std::erase_if(environment, [](const char* variable) {
        return variable && std::string_view(variable).starts_with(sweep::option_prefix);
    });
    std::vector<std::string> words = shell_;
    words.push_back(command.order.command);
    attempt.pid =
        spawner_.spawn({.command = words,
                        .environment = environment,
                        .identity = go_.identity,
                        .context = brief_.step.request.context,
                        .cgroup = attempt.cgroup,
                        .fds = {null_.get(), command.output[0].get(), command.output[1].get()},
                        .binding = go_.grant.slots[slot]});
    reaper_.expect(attempt.pid, Reaper::Kind::Task, [this, slot](const Exit& exit) {
        slots_[slot]->attempt->exit = exit;
        settle(slot);
    });
    remove_spent_cgroups();
}

void Sweep::stop_command(Command& command, Cause cause) {
    Attempt& attempt = *command.attempt;
    if (attempt.exit)
        return; // It has finished in time, and its leftovers are about to go.
    attempt.cause = std::move(cause);
    attempt.cgroup.signal(SIGTERM);
    attempt.grace =
        loop_.after(brief_.policy.kill_wait, [this, &command] { kill_command(command); });
}

void Sweep::end_command(int index, const Cause& cause) {
    if (const auto slot = slot_of(index); slot && slots_[*slot]->attempt)
        stop_command(*slots_[*slot], cause);
}

void Sweep::kill_command(Command& command) {
    Attempt& attempt = *command.attempt;
    attempt.cgroup.kill();
    if (!attempt.unkillable)
        attempt.unkillable = loop_.after(brief_.policy.unkillable_timeout, [this, &command] {
            if (const auto stuck = command.attempt->cgroup.processes(); !stuck.empty())
                handlers_.stuck(drain_for_unkillable(brief_.paths, command.record, stuck));
        });
}

/// The command's shell has exited. It has ended once its cgroup is empty too.
void Sweep::settle(size_t slot) {
    Attempt& attempt = *slots_[slot]->attempt;
    if (!attempt.cgroup.populated())
        return conclude(slot);
    if (attempt.cause || stopped_)
        return purge(slot);
    attempt.population.emplace(loop_, attempt.cgroup, "cgroup.events", [this, slot, &attempt] {
        if (!attempt.cgroup.populated())
            conclude(slot);
    });
    attempt.grace = loop_.after(moment_for_leftovers, [this, slot] { purge(slot); });
}

void Sweep::purge(size_t slot) {
    Attempt& attempt = *slots_[slot]->attempt;
    attempt.population.reset();
    kill_command(*slots_[slot]);
    attempt.purge.emplace(loop_, attempt.cgroup, [this, slot] { conclude(slot); });
}

/// Ends its attempt, and adds that to its record.
void Sweep::measure(Command& command) {
    Record& record = command.record;
    const auto attempt = std::move(command.attempt);
    Record used;
    used.usage = usage_.read(attempt->cgroup);
    const int status = attempt->exit ? attempt->exit->status : SIGKILL;
    if (attempt->exit)
        used.max_task_rss = attempt->exit->max_rss;
    record.add_step(used);
    if (attempt->gpus)
        attempt->gpus->finish(record);
    const Usec now = monotonic_now();
    const Stopwatch& stopwatch = attempt->countdown->stopwatch();
    record.elapsed = record.elapsed.value_or(0us) + stopwatch.elapsed(now);
    record.suspended = record.suspended.value_or(0us) + stopwatch.suspended(now);
    record.end = wall_now();
    record.outcome = Outcome::of(status);
    record.state = status == 0 ? State::Completed : State::Failed;
    record.reason =
        status == 0 ? std::nullopt : std::optional("it " + describe_wait_status(status));
    if (used.usage.oom_kills > 0)
        record.take_cause(out_of_memory(attempt->cgroup, record.memory_limit, std::nullopt));
    else if (attempt->cause || stopped_)
        record.take_cause(attempt->cause ? *attempt->cause : *stopped_);
    spent_cgroups_.push_back(attempt->cgroup.files().path());
}

/// This is slow, so it waits until the next command has been started, or else for a rotation.
void Sweep::remove_spent_cgroups() {
    for (const std::string& path : std::exchange(spent_cgroups_, {}))
        rmdir(path.c_str());
}

void Sweep::conclude(size_t slot) {
    Command& command = *slots_[slot];
    const Record& record = command.record;
    measure(command);
    if (record.state != State::Completed && record.state != State::Cancelled && !stopped_ &&
        record.attempts <= brief_.step.request.each_command.retries)
        return start(slot);
    answer({command.order.index, record.state, record.exit_status(), record.reason.value_or("")});
    command.output.clear(); // Only now, or the end of each pipe would wake the feeder too.
}

void Sweep::answer(const sweep::Result& result) {
    results_.push_back(seal(Message::of(result)));
    send_results();
}

void Sweep::on_receipt(const sweep::Receipt& receipt) {
    const auto slot = slot_of(receipt.index);
    if (!slot || slots_[*slot]->attempt)
        fail_invalid("its feeder broke the protocol");
    if (receipt.error != 0)
        slots_[*slot]->record.take_cause(receipt.failure());
    file(*slot);
}

void Sweep::file(size_t slot) {
    const std::unique_ptr<Command> ended = std::move(slots_[slot]);
    spool([&] { log_.ended(ended->record); });
    if (ended->record.state == State::Completed)
        ++tally_.completed;
    else if (++tally_.failed <= most_failures_named && ended->order.index < IndexSet::capacity)
        first_failed_.insert(ended->order.index);
    const size_t closed = book_.use().closed.size();
    book_.release(slot, monotonic_now());
    if (book_.use().closed.size() != closed && !stopped_)
        return on_slots_changed();
    start_waiting();
    if (log_.unfiled() >= records_a_segment)
        rotate();
    else
        plan_rotation();
}

/// The first is early, so that the first commands can soon be asked about.
void Sweep::plan_rotation() {
    if (!rotation_)
        rotation_ = loop_.after(tally_.completed + tally_.failed == 0 ? 100ms : 1000ms,
                                [this] { rotate(); });
}

void Sweep::describe(Progress& progress) const {
    progress.commands.clear();
    for (const auto& command : slots_)
        if (command)
            progress.commands.push_back(
                {command->order.index, ellipsize(command->order.command, longest_line_shown),
                 command->record.start.value(), command->record.cpus,
                 command->attempt ? command->attempt->cgroup.files().path() : ""});
    progress.slots = book_.use();
    progress.tally = tally_;
    progress.tally->running = std::ssize(progress.commands);
}

void Sweep::spool(const std::function<void()>& write) {
    try {
        write();
        sync_.request();
    } catch (const Error& error) {
        const Cause cause{State::Failed,
                          format("cannot keep the records of its commands: {}", error.what()),
                          {},
                          {exit_corral_failed, {}}};
        // Not from here: ending the step may come back to this object.
        if (!stopped_)
            failure_ = loop_.soon([this, cause] { handlers_.failed(cause); });
        stop(cause);
    }
}

void Sweep::rotate() {
    rotation_.reset();
    remove_spent_cgroups();
    if (log_.unfiled() > 0)
        spool([this] { log_.rotate(); });
    handlers_.spooled();
}

void Sweep::send_results() {
    while (!results_.empty() &&
           send_packet(results_socket_.get(), results_.front().data) != Delivery::WouldBlock)
        results_.pop_front();
    room_.set_events(results_.empty() ? 0U : EPOLLOUT);
}

void Sweep::signal(const message::Signal& signal) {
    if (signal.number == SIGHUP || signal.number == SIGINT || signal.number == SIGTERM) {
        is_interrupted_ = true;
        start_waiting();
    }
    for (const auto& command : slots_) {
        const Attempt* attempt = command ? command->attempt.get() : nullptr;
        if (!attempt || attempt->pid <= 0 || attempt->exit)
            continue;
        if (!needs_mark(signal.number, signal.id)) {
            signal_spawned(attempt->pid, signal.number);
            continue;
        }
        const std::vector<pid_t> followers = followers_of(attempt->pid, attempt->cgroup);
        signal_with_mark(attempt->pid, signal.number, signal.id);
        for (const pid_t pid : followers)
            signal_with_mark(pid, signal.number, signal.id);
    }
}

void Sweep::set_paused(bool paused) {
    paused_ = paused;
    for (const auto& command : slots_)
        if (command && command->attempt)
            command->attempt->countdown->set_paused(paused);
}

void Sweep::discount(Usec frozen) {
    for (const auto& command : slots_)
        if (command && command->attempt)
            command->attempt->countdown->discount(frozen);
}

void Sweep::finish(Record& step) {
    try {
        // The feeder's last receipts may be unread. Nothing that it left behind may add to them.
        shutdown(feeder_->socket(), SHUT_RD);
        while (feeder_->read_one()) {
        }
    } catch (const Error& error) {
        log(Priority::Warning, "{}: {}", brief_.step.status.id().title(), error.what());
    }
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
        if (!slots_[slot])
            continue;
        Record& record = slots_[slot]->record;
        if (slots_[slot]->attempt)
            measure(*slots_[slot]);
        if (record.state == State::Completed || !record.end)
            record.take_cause({State::Cancelled, "its sweep ended before its output was written"});
        record.end = record.end.value_or(wall_now());
        file(slot);
    }
    rotation_.reset();
    sync_.finish();
    step.tally = tally_;
    if (const Usec closed = book_.time_closed(monotonic_now()); closed > 0us)
        step.given_back = closed;
    if (!std::exchange(step.first_failed_rank, std::nullopt))
        return;
    const auto ended = static_cast<size_t>(tally_.completed + tally_.failed);
    step.reason =
        tally_.failed == 0
            ? format("it stopped after {} (its stderr says why)", count_of(ended, "command"))
            : format("{} of {} did not complete: {}{}", tally_.failed, count_of(ended, "command"),
                     first_failed_.text(), tally_.failed > first_failed_.size() ? " and more" : "");
}

} // namespace corral
