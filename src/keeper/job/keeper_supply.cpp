#include "keeper/job/keeper_supply.h"

namespace corral {

void KeeperSupply::make_spare(const Id& id) {
    if (spare_ || id.step_number() < steps_made_)
        return;
    try {
        const pid_t pid = spare_.emplace(id, fork_spare_keeper(paths_)).second.pid;
        reaper_.expect(pid, Reaper::Kind::Own, [this, id](const Exit&) { on_exit(id); });
        news_({id, pid});
    } catch (const Error&) { // The step will fork its own, or say why it cannot.
    }
}

void KeeperSupply::on_exit(const Id& id) {
    if (!spare_ || spare_->first != id)
        return;
    spare_.reset();
    steps_made_ = id.step_number() + 1;
    news_({id});
}

void KeeperSupply::tell_spare(const Id& id, Message message) const {
    if (spare_ && spare_->first == id)
        send_or_drop(spare_->second.socket.get(), std::move(message));
}

std::optional<message::Prepared> KeeperSupply::spare() const {
    if (!spare_)
        return std::nullopt;
    return message::Prepared{spare_->first, spare_->second.pid};
}

void KeeperSupply::spend_number(const Id& id) {
    if (id.step_number() < steps_made_)
        fail(ErrorKind::Failed, "the keeper that was ready for {} has died", id.title());
    steps_made_ = id.step_number() + 1;
}

std::optional<StepProcess> KeeperSupply::take_spare(const Id& id) {
    auto spare = std::exchange(spare_, std::nullopt);
    return spare && spare->first == id ? std::optional(std::move(spare->second)) : std::nullopt;
}

} // namespace corral
