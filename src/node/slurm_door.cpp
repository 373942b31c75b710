#include "node/slurm_door.h"

#include "base/directory.h"
#include "base/journal.h"

namespace corral {

SlurmDoor::SlurmDoor(EventLoop& loop, const Paths& paths, Registered registered)
    : loop_(loop), registered_(std::move(registered)),
      listener_(listen_at(
          Directory::create(slurm::socket_folder(paths), 0700).path_of(slurm::daemon_socket))),
      listening_(loop.on_io(listener_.get(), EPOLLIN, [this] { accept(); })) {}

void SlurmDoor::accept() {
    Fd socket = accept_from(listener_.get());
    if (!socket)
        return;
    const auto caller = callers_.insert(callers_.end(), {std::move(socket)});
    caller->watch = loop_.on_io(caller->socket.get(), EPOLLIN, [this, caller] { read(caller); });
}

/// Only the first letter: the others are for the keeper.
void SlurmDoor::read(std::list<Caller>::iterator caller) {
    Packet packet;
    const Delivery delivery = receive_packet(caller->socket.get(), largest_letter_packet, packet);
    if (delivery == Delivery::WouldBlock)
        return;
    caller->watch.reset();
    Fd socket = std::move(caller->socket);
    callers_.erase(caller);
    if (delivery == Delivery::Closed)
        return;
    try {
        const Letter letter = unseal(std::move(packet));
        registered_(read_slurms(letter.body["command"], letter.body["step"]), std::move(socket));
    } catch (const Error& error) {
        log(Priority::Warning, "cannot keep a step of Slurm's: {}", error.what());
    }
}

} // namespace corral
