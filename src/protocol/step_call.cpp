#include "protocol/step_call.h"

#include "base/fields.h"
#include "base/socket.h"

#include <poll.h>

namespace corral {

std::optional<Launched> call_for_step(const Paths& paths, const std::vector<std::string>& command,
                                      const Value& options) {
    const std::string call =
        to_msgpack(Value().set("command", to_value(command)).set("options", options));
    const Fd daemon = call.size() <= largest_step_call ? connect_to(paths.step_socket()) : Fd();
    if (!daemon || send_packet(daemon.get(), call) != Delivery::Done)
        return std::nullopt;
    pollfd answered{daemon.get(), POLLIN, 0};
    if (poll(&answered, 1, 120'000) == 0)
        fail(ErrorKind::Unavailable, "corrald does not answer (run \"corral doctor\")");
    Packet answer;
    if (receive_packet(daemon.get(), 64, answer) != Delivery::Done || answer.fds.empty())
        return std::nullopt;
    return Launched{Id::parse(answer.data), std::move(answer.fds[0])};
}

} // namespace corral
