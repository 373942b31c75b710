#include "keeper/step/mpi_link.h"

#include "base/channel.h"
#include "base/directory.h"
#include "base/program.h"
#include "base/random.h"
#include "base/text.h"
#include "job/signal_names.h"
#include "keeper/step/mpi_variables.h"
#include "protocol/mpi_loopback.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace corral {
namespace {

/// How long a task may outlive its MPI process and still have its own exit status reported.
constexpr Usec wrapper_patience = 1s;
constexpr Usec cleanup_patience = 10s;

/// An allocation's tasks, if it has several; or else a rank for each CPU of the task or slot.
int ranks_for_mpirun(const Resources& asked, const Grant& grant) {
    if (asked.allocate && asked.task_count() > 1)
        return asked.task_count();
    if (asked.exclusive && !asked.cpus_per_task)
        return std::max(grant.cpus.count() / asked.task_count(), 1);
    return asked.cpus_per_task.value_or(1);
}

/// MPICH's mpirun takes its size only from a file. Steps of one size share it, until the next boot.
std::string host_file(const Paths& paths, int slots) {
    const Directory folder = Directory::create(paths.runtime + "/mpi-hosts", 0755);
    const std::string name = std::to_string(slots);
    // Whoever else writes it at this moment writes the same bytes.
    if (const std::string line = format("localhost:{}\n", slots); folder.read(name) != line)
        write_all(folder.open(name, O_WRONLY | O_CREAT, 0644).get(), line);
    return folder.path_of(name);
}

pmi::Room room_for_mpirun(const Paths& paths, const message::AddStep& step, const message::Go& go,
                          bool has_cpuset) {
    const Resources& asked = step.request.resources;
    const bool alone = asked.allocate ? !go.job_grant.held.empty()
                                      : !go.grant.held.empty() && go.grant.bindings.size() == 1;
    pmi::Room room{{}, {}, has_cpuset && alone && !asked.sweep};
    if (!step.batch) {
        room.ranks = ranks_for_mpirun(asked.allocate ? asked : step.status.resources, go.grant);
        room.host_file = host_file(paths, *room.ranks);
    }
    return room;
}

} // namespace

MpiLink::MpiLink(EventLoop& loop, Reaper& reaper, const Paths& paths, const CgroupTree& cgroups,
                 message::AddStep& step, const message::Go& go,
                 std::function<void(pmi::Fault)> failed)
    : loop_(loop), reaper_(reaper), cgroups_(cgroups), identity_(go.identity),
      job_grant_(go.job_grant), failed_(std::move(failed)) {
    std::vector<std::string>& environment = step.request.context.environment;
    pmi::forget_calling_step(environment);
    const MpiMode mode = parse_mpi_mode(step.request.mpi);
    const int size = static_cast<int>(go.grant.bindings.size());
    // One task is a whole MPI job by itself, and may well be an mpirun.
    const bool has_ranks = !step.request.resources.allocate && !step.request.resources.sweep;
    const bool is_alone =
        mode == MpiMode::None || !has_ranks || (mode == MpiMode::Auto && size == 1);
    if (is_alone)
        pmi::add_singleton_variables(environment, go.scratch,
                                     room_for_mpirun(paths, step, go, cgroups.has_cpuset()));
    // With srun's variables, though, Open MPI does not start without a server.
    const bool as_srun = step.request.as_slurm && has_ranks && mode != MpiMode::None;
    if (is_alone && !as_srun)
        return;
    plan_ = {mode,         size, step.status.record.node, go.scratch, "corral-" + random_name(),
             random_name()};
    roll_.emplace(size);
    listener_ = pmi::listen_on_loopback();
    first_call_ = loop.on_io(listener_.get(), EPOLLIN, [this] { start_server(); });
    pmi::add_step_variables(environment, plan_, pmi::port_of(listener_.get()),
                            size > go.grant.cpus.count(), as_srun);
}

void MpiLink::add_rank_variables(int rank, std::vector<std::string>& variables) const {
    if (roll_)
        for (std::string& variable : pmi::rank_variables(rank))
            variables.push_back(std::move(variable));
}

void MpiLink::start_server() {
    first_call_.reset();
    const Fd listener = std::move(listener_);
    const Fd null = open_null();
    auto [ours, theirs] = make_socket_pair();
    send_or_drop(ours.get(), Message::of(plan_));
    const std::vector<std::string> settings = pmi::server_variables();
    spawner_.emplace(loop_, job_grant_, [this](Cause cause) {
        cause.outcome = {exit_corral_failed, {}};
        failed_({std::move(cause), {}});
    });
    const pid_t pid = spawner_->spawn(
        {.command = {internal_program("corral-pmi")},
         .environment = to_argv(settings),
         .identity = identity_,
         .context = {"/", {}, false, 077, false, {}},
         .cgroup = cgroups_.helper(),
         .fds = {null.get(), null.get(), null.get(), theirs.get(), listener.get()}});
    running_ = true;
    reaper_.expect(pid, Reaper::Kind::Own,
                   [this](const Exit& exit) { on_server_exit(exit.status); });
    socket_.emplace(
        loop_, std::move(ours), pmi::Word::largest,
        [this](const Packet& packet) { on_packet(packet); }, [] {});
}

void MpiLink::on_packet(const Packet& packet) {
    report(roll_->hear(pmi::Word::decode(packet.data, plan_.size)));
    if (!patience_ && roll_->missing())
        patience_ = loop_.after(wrapper_patience, [this] { report(roll_->missing()); });
}

void MpiLink::on_rank_exit(int rank, int status) {
    if (!roll_)
        return;
    // What the server said of this rank may still be queued. The bound is for one that never stops.
    for (int left = 4 * most_tasks; socket_ && left > 0 && socket_->read_one(); --left) {
    }
    report(roll_->exited(rank, status));
}

void MpiLink::on_server_exit(int status) {
    running_ = false;
    spawner_->collect();
    if (!deadline_)
        report(roll_->hear(
            {pmi::Word::Verb::Broken, 0, 0, "its MPI server " + describe_wait_status(status)}));
}

void MpiLink::report(std::optional<pmi::Fault> fault) const {
    if (fault)
        failed_(std::move(*fault));
}

void MpiLink::finish(const EventLoop::Callback& late) {
    first_call_.reset();
    listener_.reset();
    if (!running_)
        return;
    shutdown(socket_->socket(), SHUT_WR);
    deadline_ = loop_.after(cleanup_patience, [this, late] {
        if (running_)
            late();
    });
}

} // namespace corral
