// The sockets of clients whose job waits in the queue, until a keeper takes them over.
//
// A socket dies with the daemon. So each client also holds a FIFO open, from which the next daemon
// learns whether it is alive, and keeps its place until it has asked for a new socket.
#pragma once

#include "base/channel.h"
#include "base/directory.h"
#include "corrald/core.h"
#include "corrald/services.h"

#include <map>

namespace corral {

class WaitingClients {
public:
    WaitingClients(const NodeServices& services, Core& core);

    /// At the start: forgets the FIFOs of jobs that are gone.
    void resume();
    void on(const jobs::News& news);
    /// After each pass: tells those who have not heard it why their job waits.
    void explain();
    /// For a job that ends without a keeper.
    void tell_end(const Record& job);

    /// In place of any socket that the job has had.
    void add(const Id& job, uid_t uid, Fd socket);
    /// Tells the core whether the client is there; if it is neither there nor dead, once it dies.
    void await(const Id& job, uid_t uid);
    /// For some seconds after the daemon's start: whether jobs would lose their place to later
    /// ones, only because their clients are not back yet.
    bool are_awaited() const;
    /// For the job's keeper, with all that the client has said still unread. Empty if there is
    /// none.
    Fd take(const Id& job);

    size_t count() const { return clients_.size(); }
    size_t count(uid_t uid) const;

private:
    struct Client {
        uid_t uid;
        Fd socket;
        Fd fifo;
        Watch watch;
    };
    bool is_connected(const Id& job) const;
    void tell(const Id& job, Message message) const;
    void peek(Id job);
    void on_left(const Id& job, std::optional<int> signal);
    void on_detached(const Id& job);
    void forget(const Id& job);

    EventLoop& loop_;
    Directory folder_;
    Core& core_;
    std::set<Id> untold_;
    Watch grace_;
    std::map<Id, Client> clients_;
};

} // namespace corral
