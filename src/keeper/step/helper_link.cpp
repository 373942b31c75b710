#include "keeper/step/helper_link.h"

#include "base/channel.h"
#include "base/program.h"
#include "job/signal_names.h"

#include <sys/socket.h>

namespace corral {

HelperLink::HelperLink(EventLoop& loop, Spawner& spawner, Reaper& reaper, const Cgroup& cgroup,
                       const Identity& identity, const Context& context, const StreamPlan& plan,
                       const std::vector<int>& stdio, Handlers handlers)
    : spawner_(spawner), handlers_(std::move(handlers)),
      ranks_due_(static_cast<int>(plan.ranks.size())) {
    auto [ours, theirs] = make_socket_pair();
    send_or_drop(ours.get(), Message::of(plan));
    std::vector<int> fds = stdio;
    fds.push_back(theirs.get());
    const pid_t pid = spawner.spawn(
        {.command = {internal_program("corral-helper")},
         .environment = {nullptr},
         .identity = identity,
         .context = {context.cwd, {}, false, context.umask, false, {}, context.caller},
         .cgroup = cgroup,
         .fds = fds,
         .is_helper = true});
    reaper.expect(pid, Reaper::Kind::Own, [this](const Exit& exit) { on_exit(exit); });
    socket_.emplace(
        loop, std::move(ours), HelperWord::largest,
        [this](Packet packet) { on_packet(std::move(packet)); }, [] {});
}

void HelperLink::on_packet(Packet packet) {
    const HelperWord word = HelperWord::decode(packet.data, packet.fds.size());
    if (word.failure)
        handlers_.failed({State::Failed, word.text, {}, {*word.failure, {}}});
    else if (ranks_due_-- > 0)
        handlers_.rank_ready(numbers_of(packet.fds), word.variables());
}

void HelperLink::on_exit(const Exit& exit) {
    running_ = false;
    spawner_.collect();
    // Its last words may be ahead of us; nothing that it left behind may add to them.
    shutdown(socket_->socket(), SHUT_RD);
    while (socket_->read_one()) {
    }
    if (exit.status != 0 || ranks_due_ > 0)
        handlers_.failed({State::Failed,
                          "its helper " + describe_wait_status(exit.status),
                          {},
                          {exit_corral_failed, {}}});
}

void HelperLink::attach(Fd viewer) const {
    send_or_drop(socket_->socket(), Message::of(AttachViewer{}, std::move(viewer)));
}

void HelperLink::remark(const Remark& remark) const {
    send_or_drop(socket_->socket(), Message::of(remark));
}

void HelperLink::finish() {
    shutdown(socket_->socket(), SHUT_WR);
}

} // namespace corral
