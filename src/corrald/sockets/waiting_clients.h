// The sockets of clients whose job waits in the queue, until a keeper takes them over.
//
// A socket dies with the daemon. So each client also holds a FIFO open, from which the next daemon
// learns whether it is alive, and keeps its place until it has asked for a new socket.
#pragma once

#include "base/channel.h"
#include "base/directory.h"
#include "job/record.h"

#include <map>

namespace corral {

class WaitingClients {
public:
    struct Handlers {
        /// It has gone, or with a signal, asks for its job to end.
        std::function<void(const Id& job, std::optional<int> signal)> left;
        /// Its job is to run without it.
        std::function<void(const Id& job)> detached;
    };

    WaitingClients(EventLoop& loop, const std::string& folder, Handlers handlers);

    /// In place of any socket that the job has had.
    void add(const Id& job, uid_t uid, Fd socket);
    /// For a job without a socket: reports it if the client is dead, or once it dies.
    void await(const Id& job, uid_t uid);
    bool is_connected(const Id& job) const;
    bool all_connected() const;
    void tell(const Id& job, Message message) const;
    /// For the job's keeper, with all that the client has said still unread. Empty if there is
    /// none.
    Fd take(const Id& job);
    /// Hangs up, for good.
    void forget(const Id& job);
    /// Forgets the FIFOs of all jobs but those.
    void keep_only(const std::function<bool(const Id&)>& wanted);

    size_t count() const { return clients_.size(); }
    size_t count(uid_t uid) const;

private:
    struct Client {
        uid_t uid;
        Fd socket;
        Fd fifo;
        Watch watch;
    };
    void peek(Id job);

    EventLoop& loop_;
    Directory folder_;
    Handlers handlers_;
    std::map<Id, Client> clients_;
};

} // namespace corral
