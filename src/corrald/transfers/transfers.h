// The node's transfers: their receivers' units, their records in /run, and their journal entries.
#pragma once

#include "base/directory.h"
#include "base/fair_queue.h"
#include "corrald/transfers/broadcast_job.h"
#include "helper/broadcast/transfer.h"
#include "systemd/manager.h"

#include <deque>
#include <map>

namespace corral::broadcast {

struct Transfer {
    int version = 1;
    int64_t id = 0;
    uid_t owner = 0;
    std::string job;
    std::string destination;
    Usec started{}; ///< Monotonic: a record does not outlive its boot.
    Usec elapsed{};
    TransferStatus status;

    bool running() const { return status.state == TransferState::Running; }
    std::string unit() const { return format("corral-transfer-{}.service", id); }

    static void fields(auto& self, auto&& visit) {
        visit("version", self.version);
        visit("id", self.id);
        visit("owner", self.owner);
        visit("job", self.job);
        visit("destination", self.destination);
        visit("started_usec", self.started);
        visit("elapsed_usec", self.elapsed);
        visit("status", self.status);
    }
};

class Transfers {
public:
    class Observer {
    public:
        /// The reference holds until removed().
        virtual void added(const Transfer& transfer) = 0;
        virtual void changed(const Transfer& transfer) = 0;
        virtual void removed(int64_t id) = 0;

    protected:
        ~Observer() = default;
    };

    Transfers(bus::Connection& bus, systemd::Manager& systemd, Mode mode, FindBroadcastJob find_job,
              Observer& observer);

    /// Reads the records of an earlier daemon.
    void restore();

    /// Gives the new transfer's id. `stream` is empty if the assignment names a source.
    int64_t start(uid_t owner, Assignment assignment, Fd stream, systemd::Manager::Done started);
    /// Takes a receiver's word. A transfer that has ended stays as it is.
    void report(int64_t id, TransferStatus status);
    void cancel(int64_t id, systemd::Manager::Done stopped);

private:
    void admit(uid_t owner) const;
    systemd::Properties receiver_unit(const Transfer& transfer) const;
    /// False for a transfer that has no job.
    bool has_ended(const std::string& job) const;
    void save(const Transfer& transfer) const;
    void end(int64_t id, TransferState state, const std::string& reason);
    void end_if_unit_is_gone(int64_t id);

    bus::Connection& bus_;
    systemd::Manager& systemd_;
    Mode mode_;
    FindBroadcastJob find_job_;
    Observer& observer_;
    Directory records_;
    int64_t last_id_ = 0;
    std::map<int64_t, Transfer> transfers_;
    std::deque<int64_t> ended_; ///< The oldest first.
    FairQueue unit_checks_{4, SIZE_MAX};
    bus::Subscription unit_removed_;
};

} // namespace corral::broadcast
