// The server side of PMI-1, which MPICH speaks: a key-value store and a barrier. It does no I/O.
#pragma once

#include "helper/mpi/pmi1_line.h"
#include "protocol/mpi.h"

namespace corral::pmi {

class Pmi1 {
public:
    /// A connection, by a number that the caller picks and never uses again.
    using Peer = uint64_t;
    using Send = std::function<void(Peer, std::string_view)>;

    static constexpr size_t longest_key = 256;
    static constexpr size_t longest_value = 1024;
    static constexpr size_t most_keys = 1 << 18;

    Pmi1(int size, Send send, Tell tell);

    /// False if the peer is to be hung up on. Whatever it sends after that is ignored.
    bool receive(Peer peer, std::string_view bytes);
    void closed(Peer peer);

private:
    struct Session {
        std::string unread;
        std::optional<int> rank;
        bool inside = false;
        bool over = false;
    };
    std::string answer(Peer peer, Session& session, const Pmi1Line& line);
    std::string greet(Session& session, const Pmi1Line& line);
    std::string put(const Pmi1Line& line);
    std::string get(const Pmi1Line& line) const;
    std::string serve_name(const Pmi1Line& line);
    void enter_barrier(Peer peer, int rank);

    int size_;
    Send send_;
    Tell tell_;
    std::map<Peer, Session> sessions_;
    std::map<std::string, std::string> store_;
    std::map<std::string, std::string> names_;
    std::map<int, Peer> barrier_;
};

} // namespace corral::pmi
