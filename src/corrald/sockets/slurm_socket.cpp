#include "corrald/sockets/slurm_socket.h"

#include "corrald/node.h"

namespace corral {
namespace {

void keep_slurms_step(Node& node, Packet packet, Fd plugin) {
    const auto report = [](const Id&, const Error* error) {
        if (error)
            log(Priority::Warning, "cannot keep a step of Slurm's: {}", error->what());
    };
    try {
        const Message message = unseal(std::move(packet));
        Submission step = read_slurms(message.body["command"], message.body["step"]);
        node.note_slurms_step(step.slurm.value());
        node.intake().submit(std::move(step), std::move(plugin), report);
    } catch (const Error& error) {
        report({}, &error);
    }
}

} // namespace

Listener::Rules socket_for_slurm(Node& node, const Paths& paths) {
    return {Directory::create(slurm::socket_folder(paths), 0700).path_of(slurm::daemon_socket),
            0600, largest_message_packet, [](uid_t user, size_t) { return user == 0; },
            [&node](const ucred&, Packet first, Fd socket) {
                keep_slurms_step(node, std::move(first), std::move(socket));
            }};
}

} // namespace corral
