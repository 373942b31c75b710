#include "corrald/transfers/transfers.h"

#include "base/journal.h"
#include "base/text.h"
#include "bus/pid1.h"

#include <algorithm>
#include <climits>

namespace corral::broadcast {
namespace {

constexpr JournalEvent transfer_started{"6b1f0c5e83a94d27b5e2d94c07a1f368", Priority::Info};
constexpr JournalEvent transfer_completed{"d08a47e2c6b34f19a3c75b1e92f04d86", Priority::Info};
constexpr JournalEvent transfer_failed{"3e95b7d1a40c4862bf6d08c3571ae2b9", Priority::Notice};

constexpr size_t most_running = 256;
constexpr size_t most_running_per_user = 128;
constexpr size_t most_ended = 128;
constexpr size_t longest_reason = 1000;
constexpr const char* last_id_file = "last-id";

using bus::pid1;

JournalEntry entry_for(const JournalEvent& event, const Transfer& transfer,
                       const std::string& what) {
    JournalEntry entry(event,
                       format("transfer {} to {} {}", transfer.id, transfer.destination, what));
    entry.field("CORRAL_TRANSFER_ID", std::to_string(transfer.id))
        .field("CORRAL_UID", std::to_string(transfer.owner))
        .field("CORRAL_UNIT", transfer.unit())
        .field("CORRAL_DESTINATION", transfer.destination);
    if (!transfer.job.empty())
        entry.field("CORRAL_JOB_ID", transfer.job);
    return entry;
}

void log_end(const Transfer& transfer) {
    const TransferStatus& status = transfer.status;
    const bool completed = status.state == TransferState::Completed;
    const std::string detail = completed ? format("{} in {}", status.progress.done.text(),
                                                  format_duration(transfer.elapsed))
                                         : status.reason;
    entry_for(completed ? transfer_completed : transfer_failed, transfer,
              format("{}: {}", name_of(status.state), detail))
        .field("CORRAL_STATE", name_of(status.state))
        .field("CORRAL_REASON", status.reason)
        .field("CORRAL_BYTES", std::to_string(status.progress.done.count()))
        .field("CORRAL_ENTRIES", std::to_string(status.progress.entries))
        .field("CORRAL_ELAPSED_USEC", std::to_string(transfer.elapsed.count()))
        .send();
}

void check_path(const std::string& path, const char* role) {
    if (path.size() >= PATH_MAX || path.find('\0') != std::string::npos)
        fail_invalid("the {} must be shorter than {} bytes and hold no NUL", role, PATH_MAX);
    if (!path.starts_with('/'))
        fail_invalid("the {} \"{}\" is not an absolute path", role, path);
}

} // namespace

Transfers::Transfers(bus::Connection& bus, systemd::Manager& systemd, Mode mode,
                     FindBroadcastJob find_job, Observer& observer)
    : bus_(bus), systemd_(systemd), mode_(mode), find_job_(std::move(find_job)),
      observer_(observer),
      records_(Directory::create(Paths(mode).runtime, 0755).make_child("transfers", 0700)),
      unit_removed_(bus.on_signal(bus::signal_rule(pid1, "UnitRemoved"), [this](auto& signal) {
          constexpr std::string_view prefix = "corral-transfer-";
          const std::string unit = signal.read().string();
          if (unit.starts_with(prefix))
              if (const auto id = to_integer<int64_t>(cut(unit.substr(prefix.size()), '.').first))
                  end_if_unit_is_gone(*id);
      })) {}

void Transfers::restore() {
    last_id_ = to_integer<int64_t>(records_.read(last_id_file).value_or("")).value_or(0);
    for (const std::string& name : records_.list()) {
        const auto id = to_integer<int64_t>(name);
        if (!id)
            continue;
        try {
            const auto transfer =
                from_value<Transfer>(parse_cbor(records_.read(name).value_or("")));
            transfers_[*id] = transfer;
        } catch (const Error& error) {
            log(Priority::Warning, "dropping {}: {}", records_.path_of(name), error.what());
            records_.remove(name);
        }
    }
    for (const auto& [id, transfer] : transfers_) {
        last_id_ = std::max(last_id_, id);
        observer_.added(transfer);
        if (transfer.running())
            end_if_unit_is_gone(id);
        else
            ended_.push_back(id);
    }
}

void Transfers::admit(uid_t owner) const {
    const auto own = std::count_if(transfers_.begin(), transfers_.end(), [&](const auto& entry) {
        return entry.second.running() && entry.second.owner == owner;
    });
    if (static_cast<size_t>(own) >= most_running_per_user ||
        transfers_.size() - ended_.size() >= most_running)
        fail(ErrorKind::LimitExceeded,
             "too many transfers at once (at most {} for a user and {} on a node)",
             most_running_per_user, most_running);
}

systemd::Properties Transfers::receiver_unit(const Transfer& transfer) const {
    const std::string program = internal_program("corral-bcast");
    systemd::Properties unit;
    unit.text("Description", format("corral transfer {}", transfer.id))
        .text("Type", "exec")
        .text("Slice", "corral.slice")
        .text("CollectMode", "inactive-or-failed")
        .command("ExecStart", {program, "--as-receiver"})
        // Runs however the receiver ends, so a partial copy never stays.
        .command("ExecStopPost", {program, "--as-sweeper"})
        .uint64("TimeoutStopUSec", Usec(10min).count())
        .text("StandardError", "journal")
        .flag("NoNewPrivileges", true);
    if (mode_ == Mode::System)
        unit.text("User", std::to_string(transfer.owner)).texts("After", {"remote-fs.target"});
    return unit;
}

int64_t Transfers::start(uid_t owner, Assignment assignment, Fd stream,
                         systemd::Manager::Done started) {
    Placement& placement = assignment.placement;
    std::optional<BroadcastJob> job;
    if (!placement.options.job.empty()) {
        job = find_job_(placement.options.job);
        if (job->owner != owner)
            fail(ErrorKind::AccessDenied, "job {} is another user's", placement.options.job);
        if (!placement.destination.empty() && !placement.destination.starts_with('/'))
            placement.destination = job->scratch + "/" + placement.destination;
    }
    check_path(placement.destination, "destination");
    if (!stream)
        check_path(assignment.source, "source");
    admit(owner);

    const int64_t id = ++last_id_;
    const Transfer transfer{.id = id,
                            .owner = owner,
                            .job = placement.options.job,
                            .destination = placement.destination,
                            .started = monotonic_now(),
                            .status = {}};
    assignment.transfer = id;
    assignment.session = mode_ == Mode::Session;
    systemd::Unit unit{transfer.unit(), receiver_unit(transfer)};
    unit.properties.descriptor("StandardInputFileDescriptor",
                               make_memory_file(to_cbor(to_value(assignment))));
    if (stream)
        unit.properties.descriptor("StandardOutputFileDescriptor", std::move(stream));
    else
        unit.properties.text("StandardOutput", "null");
    if (job)
        unit.properties.texts("BindsTo", {job->keeper_unit})
            .texts("Requisite", {job->slice})
            .texts("After", {job->keeper_unit, job->slice});

    records_.replace(last_id_file, std::to_string(id));
    save(transfer);
    observer_.added(transfers_[id] = transfer);
    entry_for(transfer_started, transfer, "started").send();
    systemd_.start(std::move(unit), {}, [this, id, then = std::move(started)](const Error* error) {
        // A receiver that fails at once can have said why, and exited, before systemd looks.
        const auto found = transfers_.find(id);
        then(found != transfers_.end() && found->second.status.state == TransferState::Failed
                 ? nullptr
                 : error);
        if (error)
            end(id, TransferState::Failed, error->what());
    });
    return id;
}

bool Transfers::has_ended(const std::string& job) const {
    try {
        return !job.empty() && find_job_(job).is_ending;
    } catch (const Error& error) {
        return error.kind() == ErrorKind::NotFound;
    }
}

void Transfers::report(int64_t id, TransferStatus status) {
    const auto found = transfers_.find(id);
    if (found == transfers_.end() || !found->second.running())
        return;
    const Progress& progress = status.progress;
    if (std::min({progress.done.count(), progress.total.count(), progress.entries}) < 0)
        fail_invalid("progress cannot be negative");
    Transfer& transfer = found->second;
    // A job's scratch folder is emptied before its receivers are stopped.
    if (status.state == TransferState::Failed && has_ended(transfer.job))
        status = {TransferState::Cancelled, cancellation_reason(transfer.job), progress};
    status.reason = ellipsize(printable(status.reason.substr(0, PATH_MAX)), longest_reason);
    // One who only cleans up after the receiver does not know how far it came.
    if (progress.entries == 0)
        status.progress = transfer.status.progress;
    transfer.status = std::move(status);
    transfer.elapsed = monotonic_now() - transfer.started;
    if (transfer.running())
        return observer_.changed(transfer);

    ended_.push_back(id);
    log_end(transfer);
    observer_.changed(transfer);
    save(transfer);
    for (; ended_.size() > most_ended; ended_.pop_front()) {
        observer_.removed(ended_.front());
        transfers_.erase(ended_.front());
        records_.remove(std::to_string(ended_.front()));
    }
}

void Transfers::cancel(int64_t id, systemd::Manager::Done stopped) {
    const auto found = transfers_.find(id);
    if (found == transfers_.end() || !found->second.running())
        return stopped(nullptr);
    systemd_.stop(found->second.unit(), [this, id, then = std::move(stopped)](const Error* error) {
        if (!error)
            end(id, TransferState::Cancelled, "it was cancelled");
        then(error);
    });
}

void Transfers::save(const Transfer& transfer) const {
    records_.replace(std::to_string(transfer.id), to_cbor(to_value(transfer)));
}

void Transfers::end(int64_t id, TransferState state, const std::string& reason) {
    report(id, {state, reason});
}

/// systemd announces the removal of every unit when it reloads, so that alone proves nothing.
void Transfers::end_if_unit_is_gone(int64_t id) {
    const auto found = transfers_.find(id);
    if (found == transfers_.end() || !found->second.running())
        return;
    const std::string unit = found->second.unit();
    const auto question = bus_.method(pid1, "GetUnit").append("s", unit.c_str());
    const std::string reason = format("its receiver left no word (see \"journalctl -u {}\")", unit);
    unit_checks_.submit(0, [=, this](const FairQueue::Turn& turn) {
        bus_.call_async(question, [this, id, reason, turn](bus::Message& reply) {
            if (const auto error = reply.error(); error && error->name().ends_with(".NoSuchUnit"))
                end(id, TransferState::Lost, reason);
        });
    });
}

} // namespace corral::broadcast
