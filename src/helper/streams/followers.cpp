#include "helper/streams/followers.h"

#include "base/socket.h"

#include <poll.h>

#include <algorithm>

namespace corral {
namespace {

constexpr size_t most_followers = 32;
constexpr size_t remembered = 16 << 10;

bool deliver(const Fd& socket, std::string_view packet) {
    pollfd room{socket.get(), POLLOUT, 0};
    return poll(&room, 1, 1000) == 1 && send_packet(socket.get(), packet) == Delivery::Done;
}

} // namespace

void Followers::add(Fd socket) {
    std::erase_if(sockets_, [](const Fd& old) {
        pollfd closed{old.get(), POLLRDHUP, 0};
        return poll(&closed, 1, 0) != 0;
    });
    if (sockets_.size() < most_followers &&
        std::ranges::all_of(latest_, [&](const auto& packet) { return deliver(socket, packet); }))
        sockets_.push_back(std::move(socket));
}

void Followers::show(FollowedOutput output) {
    std::string_view rest = output.text;
    if (sockets_.empty())
        rest.remove_prefix(rest.size() - std::min(rest.size(), remembered));
    for (; !rest.empty(); rest.remove_prefix(output.text.size())) {
        output.text = rest.substr(0, FollowedOutput::largest_text);
        const std::string& packet = latest_.emplace_back(output.encode());
        latest_size_ += packet.size();
        std::erase_if(sockets_, [&](const Fd& socket) { return !deliver(socket, packet); });
        for (; latest_size_ - latest_.front().size() >= remembered; latest_.pop_front())
            latest_size_ -= latest_.front().size();
    }
}

} // namespace corral
