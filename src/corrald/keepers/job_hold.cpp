// The part of Job that starts, finds and lets go of its keeper: the actions of running_life.
#include "corrald/keepers/job.h"
#include "corrald/units/units.h"

#include <unistd.h>

#include <climits>
#include <filesystem>

namespace corral {
namespace {

/// By a keeper's name. By the id of an array's element, it is a link to that of its keeper.
std::string socket_path(const Paths& paths, const std::string& name) {
    return paths.keeper_sockets() + "/" + name;
}

/// A change that reaches a stopped unit makes its cgroup anew. systemd removes a cgroup only when
/// its unit stops, and the daemon's sandbox forbids it to do so itself.
void remove_cgroup(systemd::Manager& manager, const Id& job) {
    manager.start(units::empty_slice(job), {},
                  [&manager, job](const Error*) { manager.stop(job.unit(), [](const Error*) {}); });
}

} // namespace

void Job::adopt(std::optional<Record> marked) {
    marked_ = marked.has_value();
    if (marked) {
        status_.record = std::move(*marked);
        Progress& progress = status_.progress;
        progress.reason = "its keeper does not answer";
        progress.output_files = status_.record.output_files;
        progress.start = status_.record.start;
        if (progress.start) {
            progress.phase = Phase::Running;
            progress.stopwatch = Stopwatch::since(*progress.start);
        }
    }
    happen(running_life::Event::Adopt);
}

bool Job::happen(running_life::Event event) {
    const auto reaction = react(stage_, event);
    const bool moves = reaction.differs_from(std::exchange(stage_, reaction.stage));
    const auto self = shared_from_this(); // The node drops a job that is over.
    for (const running_life::Action action : reaction.actions)
        perform(action);
    return moves;
}

void Job::perform(running_life::Action action) {
    switch (action) {
    case running_life::Action::StartKeeper:
        return start_keeper();
    case running_life::Action::Connect:
        return find_keeper();
    case running_life::Action::HangUp:
        return hang_up();
    case running_life::Action::StopUnits:
        return stop_units();
    case running_life::Action::FileRemains:
        return services_.history.reconcile(id_, INT_MAX, {});
    case running_life::Action::Report:
        return services_.over(id_);
    }
}

void Job::start_keeper() {
    if (const auto& array = status_.record.array_job)
        return start_array_keeper(*array);
    services_.systemd.start(units::keeper(id_, policy_, services_.mode, open_socket()), {slice()},
                            on_keeper_started());
}

void Job::start_array_keeper(const Id& array) {
    auto idle = services_.idle_keepers.take(array, policy_);
    keeper_name_ = idle ? idle->name : format("{}-{}", array, monotonic_now().count());
    reusable_ = true;
    const std::string link = socket_path(services_.paths, id_.text());
    Fd listener = idle ? Fd() : open_socket();
    unlink(link.c_str());
    check(symlink(keeper_name_.c_str(), link.c_str()), "cannot make {}", link);
    if (idle)
        connect(std::move(idle->socket));
    else
        services_.systemd.start(
            units::array_keeper(array, keeper_name_, policy_, services_.mode, std::move(listener)),
            {}, on_keeper_started());
    // So that systemd makes its units while the keeper waits for the disk.
    keeper_->send(message::Prepare{next_step_id()});
}

/// Connects to a new keeper's socket, and gives the end that the keeper is to listen on.
Fd Job::open_socket() {
    const std::string path = socket_path(services_.paths, keeper_name_);
    Fd listener = listen_at(path);
    Fd socket = connect_to(path);
    check(socket.get(), "cannot connect to {}", path);
    connect(std::move(socket));
    return listener;
}

systemd::Manager::Done Job::on_keeper_started() {
    return while_alive([this](const Error* error) {
        if (!error || !keeper_)
            return;
        on_added({id_.step(0), 0, error->what()});
        happen(running_life::Event::Silence);
    });
}

void Job::find_keeper() {
    const std::string path = socket_path(services_.paths, id_.text());
    std::error_code is_no_link;
    if (const auto target = std::filesystem::read_symlink(path, is_no_link); !is_no_link)
        keeper_name_ = target;
    if (Fd socket = connect_to(path))
        return connect(std::move(socket));
    happen(running_life::Event::Silence);
}

void Job::connect(Fd socket) {
    // Either may be the end of this job.
    keeper_ = std::make_unique<Channel>(
        services_.loop, std::move(socket),
        [this](const Message& message) {
            if (keeper_)
                shared_from_this()->on_message(message);
        },
        [this] {
            if (keeper_)
                happen(running_life::Event::Silence);
        });
}

void Job::hang_up() {
    parting_keeper_ = std::move(keeper_);
    unlink(socket_path(services_.paths, id_.text()).c_str());
    // Already now, since the next element may start before systemd has answered for this one.
    if (parting_keeper_ && reusable_)
        services_.idle_keepers.add(status_.record.array_job.value(), keeper_name_, policy_);
    else if (parting_keeper_ && has_array_keeper())
        services_.idle_keepers.forget(keeper_name_);
    if (calls_under_way_ == 0)
        let_go();
}

void Job::let_go() {
    // Any other keeper takes the slice with it.
    if (const auto keeper = std::move(parting_keeper_); keeper && has_array_keeper())
        services_.systemd.stop(id_.unit(), [](const Error*) {});
}

systemd::Manager::Done Job::while_alive(systemd::Manager::Done done) {
    return [weak = weak_from_this(), run = std::move(done)](const Error* error) {
        if (const auto self = weak.lock(); self && !self->over())
            run(error);
    };
}

systemd::Manager::Done Job::holding_keeper(systemd::Manager::Done done) {
    ++calls_under_way_;
    return [self = shared_from_this(), run = std::move(done)](const Error* error) {
        --self->calls_under_way_;
        if (!self->over())
            run(error);
        else if (self->calls_under_way_ == 0)
            self->let_go();
    };
}

/// The keeper is gone without having ended the job.
void Job::stop_units() {
    keeper_.reset();
    status_.progress.phase = Phase::Completing;
    status_.progress.reason = "its keeper died";
    for (const Status* step : steps())
        on_added({step->id(), 0,
                  format("the keeper of {} died (see \"journalctl -u {}\")", id_.title(),
                         keeper_unit())});
    const auto look_at_slice = while_alive([this](const Error*) {
        remains_ = Cgroup::open(id_.cgroup(services_.machine.cgroup_root()));
        if (remains_)
            population_.emplace(services_.loop, *remains_, "cgroup.events",
                                [this] { watch_remains(); });
        watch_remains();
    });
    const auto stop_slice = while_alive(
        [this, look_at_slice](const Error*) { services_.systemd.stop(id_.unit(), look_at_slice); });
    // The slice stops after its keeper's unit, and so after the epilog. For any other keeper than
    // an array's, systemd sees to that.
    if (has_array_keeper()) {
        services_.idle_keepers.forget(keeper_name_);
        services_.systemd.stop(keeper_unit(), stop_slice);
    } else {
        stop_slice(nullptr);
    }
    services_.reconsider();
}

void Job::watch_remains() {
    if (remains_ && remains_->populated())
        return services_.reconsider();
    const auto self = shared_from_this();
    population_.reset();
    if (remains_)
        remove_cgroup(services_.systemd, id_);
    happen(running_life::Event::Emptied);
    for (const auto& [id, step] : std::exchange(steps_, {}))
        report_end(id, State::Lost);
    report_end(id_, State::Lost);
}

} // namespace corral
