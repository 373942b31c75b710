#include "helper/mpi/server.h"

#include "base/error.h"
#include "base/socket.h"
#include "helper/mpi/pmix_greeting.h"
#include "helper/mpi/pmix_host.h"
#include "protocol/mpi_loopback.h"

#include <unistd.h>

namespace corral::pmi {

Server::Server(Fd keeper, Fd listener, Plan plan)
    : keeper_(std::move(keeper)), listener_(std::move(listener)), plan_(std::move(plan)),
      tell_([this](const Word& word) {
          leftovers_.note(word);
          await_send(keeper_.get(), word.encode());
      }),
      pmi1_(
          plan_.size,
          [this](Pmi1::Peer peer, std::string_view bytes) { clients_.at(peer).task->send(bytes); },
          tell_) {}

void Server::run() {
    try {
        const Watch keeper = loop_.on_io(keeper_.get(), EPOLLIN, [this] { loop_.stop(); });
        const Watch listener = loop_.on_io(listener_.get(), EPOLLIN, [this] { accept(); });
        loop_.run();
    } catch (const Error& error) {
        tell_({Word::Verb::Broken, 0, 0, error.what()});
        // Ranks may write to the folder until the keeper has ended them.
        await_packet(keeper_.get(), Word::largest);
    }
    folder_.reset();
    leftovers_.remove();
}

void Server::accept() {
    Fd socket = accept_on_loopback(listener_.get());
    if (!socket || peer_owner(socket.get()) != geteuid())
        return;
    const Pmi1::Peer peer = next_peer_++;
    clients_[peer].task.emplace(
        loop_, std::move(socket), [this, peer](std::string_view bytes) { on_bytes(peer, bytes); },
        [this, peer] { on_closed(peer); });
}

void Server::on_bytes(Pmi1::Peer peer, std::string_view bytes) {
    Client& client = clients_.at(peer);
    if (!client.protocol)
        choose_protocol(client, bytes[0]);
    if (client.protocol == MpiMode::Pmi1 && !pmi1_.receive(peer, bytes))
        client.task->hang_up();
    if (client.protocol == MpiMode::None)
        client.task->hang_up();
    if (client.libpmix) {
        identify(peer, bytes);
        client.libpmix->send(bytes);
    }
}

void Server::choose_protocol(Client& client, char first_byte) {
    // PMI-1 opens with "cmd=", and PMIx with a peer index of -1. The rest is somebody's port scan.
    client.protocol = first_byte == 'c'      ? MpiMode::Pmi1
                      : first_byte == '\xff' ? MpiMode::Pmix
                                             : MpiMode::None;
    if (client.protocol == MpiMode::None)
        return;
    if (plan_.mode != MpiMode::Auto && plan_.mode != client.protocol)
        fail_invalid("the program's MPI library needs --mpi={}, not --mpi={} (or leave --mpi out)",
                     name_of(*client.protocol), name_of(plan_.mode));
    if (client.protocol != MpiMode::Pmix)
        return;
    if (!folder_) {
        folder_.emplace(plan_);
        pmix_port_ = start_pmix(plan_, tell_);
    }
    client.libpmix.emplace(
        loop_, connect_on_loopback(pmix_port_),
        [&client](std::string_view bytes) { client.task->send(bytes); },
        [&client] {
            client.libpmix.reset();
            client.task->hang_up();
        });
}

void Server::identify(Pmi1::Peer peer, std::string_view bytes) {
    constexpr size_t longest_greeting = 4096;
    Client& client = clients_.at(peer);
    if (client.pmix_rank || client.greeting.size() >= longest_greeting)
        return;
    client.pmix_rank = rank_in_pmix_greeting(client.greeting.append(bytes), plan_);
    if (client.pmix_rank)
        latest_of_rank_[*client.pmix_rank] = peer;
}

void Server::on_closed(Pmi1::Peer peer) {
    if (const auto rank = clients_.at(peer).pmix_rank; rank && latest_of_rank_[*rank] == peer)
        tell_({Word::Verb::Left, *rank});
    pmi1_.closed(peer);
    clients_.erase(peer);
}

} // namespace corral::pmi
