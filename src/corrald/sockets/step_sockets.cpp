#include "corrald/sockets/step_sockets.h"

#include "corrald/node.h"
#include "protocol/step_call.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t most_silent_callers = 256;

void keep_slurms_step(Node& node, Packet packet, Fd plugin) {
    const auto report = [](const Id&, const Error* error) {
        if (error)
            log(Priority::Warning, "cannot keep a step of Slurm's: {}", error->what());
    };
    try {
        const Message message = unseal(std::move(packet));
        node.submit(read_slurms(message.body["command"], message.body["step"]), std::move(plugin),
                    report);
    } catch (const Error& error) {
        report({}, &error);
    }
}

void launch_users_step(Node& node, const ucred& caller, std::string_view packet, Fd socket) {
    const Value call = parse_msgpack(packet);
    Submission step = read_launch(caller.uid, call["command"], call["options"], true);
    const auto& job = step.request.job;
    const Status* joined = job ? node.running().find(*job) : nullptr;
    if (!joined || joined->record.uid != caller.uid)
        return;
    node.inherit(step, caller.pid);
    auto [ours, theirs] = make_socket_pair();
    const auto held = std::make_shared<std::pair<Fd, Fd>>(std::move(socket), std::move(theirs));
    node.submit(std::move(step), std::move(ours), [held](const Id& id, const Error* error) {
        const auto [asker, client] = std::move(*held);
        if (!error)
            send_packet(asker.get(), id.text(), {client.get()});
    });
}

} // namespace

Listener::Rules socket_for_slurm(Node& node, const Paths& paths) {
    return {Directory::create(slurm::socket_folder(paths), 0700).path_of(slurm::daemon_socket),
            0600, largest_message_packet, [](uid_t user, size_t) { return user == 0; },
            [&node](const ucred&, Packet first, Fd socket) {
                keep_slurms_step(node, std::move(first), std::move(socket));
            }};
}

Listener::Rules socket_for_users(Node& node, const Paths& paths) {
    const auto admits = [&node](uid_t user, size_t silent) {
        return silent < most_silent_callers &&
               std::ranges::any_of(node.running().all(), [user](const auto& each) {
                   return each.second->status().record.uid == user;
               });
    };
    return {paths.step_socket(), 0666, largest_step_call, admits,
            [&node](const ucred& caller, const Packet& first, Fd socket) {
                try {
                    launch_users_step(node, caller, first.data, std::move(socket));
                } catch (const Error&) { // The bus will tell the caller why.
                }
            }};
}

} // namespace corral
