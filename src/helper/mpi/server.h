// A step's MPI server, which runs as the user. It answers PMI-1 itself, and relays PMIx to libpmix.
//
// The relay is what lets libpmix start late: it cannot take over a port that the ranks already
// know.
#pragma once

#include "helper/mpi/connection.h"
#include "helper/mpi/leftovers.h"
#include "helper/mpi/pmi1.h"
#include "helper/mpi/shared_folder.h"

namespace corral::pmi {

class Server {
public:
    /// libpmix's threads refer to the server, so the process must exit without destroying it.
    Server(Fd keeper, Fd listener, Plan plan);

    /// Returns when no task is left. Failures are told to the keeper.
    void run();

private:
    struct Client {
        std::optional<Connection> task;
        /// Unknown until its first byte.
        std::optional<MpiMode> protocol;
        std::optional<Connection> libpmix;
        std::string greeting;
        std::optional<int> pmix_rank;
    };
    void accept();
    void on_bytes(Pmi1::Peer peer, std::string_view bytes);
    void choose_protocol(Client& client, char first_byte);
    void identify(Pmi1::Peer peer, std::string_view bytes);
    void on_closed(Pmi1::Peer peer);

    Fd keeper_;
    Fd listener_;
    Plan plan_;
    Leftovers leftovers_;
    Tell tell_;
    EventLoop loop_;
    Pmi1 pmi1_;
    std::optional<SharedFolder> folder_;
    uint16_t pmix_port_ = 0;
    std::map<Pmi1::Peer, Client> clients_;
    Pmi1::Peer next_peer_ = 0;
    /// A child of an earlier program may keep that one's connection open, and close it late.
    std::map<int, Pmi1::Peer> latest_of_rank_;
};

} // namespace corral::pmi
