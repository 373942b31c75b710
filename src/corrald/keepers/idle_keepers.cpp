#include "corrald/keepers/idle_keepers.h"

#include "base/socket.h"

#include <poll.h>
#include <unistd.h>

namespace corral {
namespace {

constexpr Usec longest_idleness = 1s;

bool has_hung_up(const Fd& socket) {
    pollfd closed{socket.get(), POLLRDHUP, 0};
    return poll(&closed, 1, 0) != 0;
}

} // namespace

std::optional<IdleKeepers::Keeper> IdleKeepers::take(const Id& array, const JobPolicy& policy) {
    for (auto each = idle_.begin(); each != idle_.end(); ++each) {
        if (each->array != array || each->policy != to_value(policy) ||
            has_hung_up(each->keeper.socket))
            continue;
        Keeper keeper = std::move(each->keeper);
        idle_.erase(each);
        return keeper;
    }
    return std::nullopt;
}

void IdleKeepers::add(const Id& array, const std::string& name, const JobPolicy& policy) {
    Fd socket = connect_to(services_.paths.keeper_sockets() + "/" + name);
    if (!socket)
        return forget(name);
    const auto added =
        idle_.insert(idle_.end(), {{name, std::move(socket)}, array, to_value(policy)});
    added->patience = services_.loop.after(longest_idleness, [this, added] {
        forget(added->keeper.name);
        idle_.erase(added);
    });
}

void IdleKeepers::forget(const std::string& name) const {
    unlink((services_.paths.keeper_sockets() + "/" + name).c_str());
}

} // namespace corral
