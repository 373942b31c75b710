#include "corrald/calls/users_socket.h"

#include "corrald/calls/submitting.h"
#include "corrald/users/caller.h"
#include "protocol/packed_rows.h"

namespace corral {
namespace {

constexpr size_t most_silent_callers = 256;
constexpr long most_readers = 32;

} // namespace

UsersSocket::UsersSocket(Node& node, bus::Gate& gate, Readings& readings)
    : node_(node), gate_(gate), readings_(readings),
      listener_(node.services().loop,
                {node.services().paths.users_socket(), 0666, largest_socket_call,
                 [](uid_t, size_t silent) { return silent < most_silent_callers; },
                 [this](const ucred& caller, const Packet& first, Fd socket) {
                     hear(caller, first.data, std::move(socket));
                 }}) {}

void UsersSocket::hear(const ucred& caller, std::string_view packet, Fd socket) {
    const auto answer = std::make_shared<SocketAnswer>(node_.services().loop, std::move(socket));
    const auto refuse = [answer](const Error& error) {
        // On the bus, the caller may have a password, or more patience.
        if (error.kind() != ErrorKind::AccessDenied && error.kind() != ErrorKind::Unavailable)
            answer->refuse(error);
    };
    const auto start_time = [caller] { return start_time_of(caller.uid, caller.pid); };
    const auto submitted = [answer](const Id& step, Fd client) {
        answer->finish(step.text(), std::move(client));
    };
    const bus::Call call(gate_, {caller.uid, caller.pid, start_time, refuse});
    call.attempt([&] {
        const Value asked = parse_msgpack(packet);
        const std::string& method = asked["method"].string();
        const Value& options = asked["options"];
        if (method == "Launch")
            submit_for(node_, call, read_launch(call.uid(), asked["command"], options, true), true,
                       submitted);
        else if (method == "Submit")
            submit_for(node_, call, read_batch(call.uid(), options), false, submitted);
        else
            read_for(call, method, options, answer);
    });
}

void UsersSocket::read_for(const bus::Call& call, const std::string& method, const Value& options,
                           const Answer& answer) {
    auto& readers = readers_.try_emplace(call.uid(), std::make_shared<bool>()).first->second;
    if (readers.use_count() > most_readers)
        return;
    answer->hold(readers);
    const auto send = [answer](std::string part, EventLoop::Callback more) {
        more ? answer->send(std::move(part), std::move(more)) : answer->finish(std::move(part));
    };
    if (method == "List")
        readings_.list(call,
                       std::make_shared<Lister>(node_, from_options<Listing>(options), call.uid()),
                       append_row, send);
    else if (method == "QueryHistory")
        readings_.query_history(call, from_options<HistoryQuery>(options),
                                [send](const HistoryPage& page, EventLoop::Callback more) {
                                    send(page.cursor + "\n" + page.records, std::move(more));
                                });
}

} // namespace corral
