#include "corrald/sockets/watchers.h"

#include "base/error.h"
#include "base/socket.h"

#include <sys/socket.h>

namespace corral {
namespace {

/// Each takes one of the daemon's 65,536 descriptors.
constexpr size_t most_watchers = 16'384;
constexpr size_t most_watchers_per_user = 4096;
constexpr std::string_view it_has_happened = "\n";

} // namespace

Fd Watchers::add(uid_t uid, const Wish& wish) {
    if (counts_[uid] == most_watchers_per_user)
        fail(ErrorKind::LimitExceeded,
             "{} of your commands are waiting already, the most that one user may have (one "
             "\"corral wait\" can take many ids)",
             most_watchers_per_user);
    if (watchers_.size() == most_watchers)
        fail(ErrorKind::LimitExceeded,
             "{} commands are waiting on this node already, the most that it takes (try later)",
             most_watchers);
    auto [ours, theirs] = make_socket_pair();
    // The client has nothing to say, so it cannot park data or descriptors here.
    check(shutdown(ours.get(), SHUT_RD), "cannot set up a client's socket");
    const auto added = watchers_.insert(watchers_.end(), {uid, wish, std::move(ours), {}});
    ++counts_[uid];
    added->hang_up = loop_.on_io(added->socket.get(), EPOLLHUP, [this, added] { remove(added); });
    return std::move(theirs);
}

Fd Watchers::fulfilled() {
    auto [ours, theirs] = make_socket_pair();
    send_packet(ours.get(), it_has_happened);
    return std::move(theirs);
}

void Watchers::tell(const std::function<bool(const Wish&)>& has_happened) {
    for (auto watcher = watchers_.begin(); watcher != watchers_.end();) {
        if (has_happened(watcher->wish)) {
            send_packet(watcher->socket.get(), it_has_happened);
            watcher = remove(watcher);
        } else {
            ++watcher;
        }
    }
}

Watchers::Position Watchers::remove(Position watcher) {
    --counts_[watcher->uid];
    return watchers_.erase(watcher);
}

} // namespace corral
