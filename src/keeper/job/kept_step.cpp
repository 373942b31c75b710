#include "keeper/job/kept_step.h"

#include "job/events.h"
#include "job/signal_names.h"
#include "keeper/custody.h"
#include "spool/spool.h"

namespace corral {

KeptStep::KeptStep(EventLoop& loop, Reaper& reaper, const Paths& paths, StepProcess keeper,
                   const message::Brief& brief, Fd client, Handlers handlers)
    : status(brief.step.status), loop_(loop), reaper_(reaper), paths_(paths),
      unkillable_timeout_(brief.policy.unkillable_timeout),
      scope_(status.id().cgroup(brief.cgroup_root)), client_(std::move(client)),
      handlers_(std::move(handlers)) {
    status.keeper_pid = keeper.pid;
    keeper_.emplace(
        loop, std::move(keeper.socket), [this](const Letter& letter) { on_letter(letter); },
        [this] { on_silence(); });
    keeper_->send(brief, client_ ? Fd::duplicate(client_.get()) : Fd());
    reaper.expect(status.keeper_pid, Reaper::Kind::Own, [this](const Exit& exit) {
        keeper_status_ = exit.status;
        // A task that was frozen or stopped just after its clone still holds the keeper's end.
        keeper_->expect_no_more();
    });
}

void KeptStep::on_letter(const Letter& letter) {
    if (auto news = letter.as<message::Progressed>()) {
        status.progress = std::move(news->progress);
        handlers_.progressed();
    } else if (letter.as<message::CommandsEnded>()) {
        handlers_.commands_ended();
    } else if (auto ended = letter.as<message::Ended>()) {
        // Its keeper has nothing left to do but exit, and the client need not wait for that.
        if (!keeper_status_)
            reaper_.expect(status.keeper_pid, Reaper::Kind::Own, [](const Exit&) {});
        report(std::move(*ended));
    }
}

void KeptStep::on_silence() {
    silent_ = true;
    // Not the whole scope: the keeper may be dumping core in it.
    tasks_ = Cgroup::open(scope_ + "/tasks");
    if (tasks_) {
        last_usage_ = read_usage(*tasks_); // systemd removes the cgroup once it is empty.
        purge_.emplace(loop_, *tasks_, [this] { settle(); });
    }
    if (const auto helper = Cgroup::open(scope_ + "/helper"))
        helper->kill();
    unkillable_ = loop_.after(unkillable_timeout_, [this] {
        status.progress.phase = Phase::Completing;
        status.progress.reason = drain_for_unkillable(paths_, status.record, reaper_.kill_strays());
        handlers_.progressed();
    });
    settle();
}

void KeptStep::settle() {
    if (!silent_ || !keeper_status_)
        return;
    // Its orphans are ours now, those that left the cgroup too.
    if (reaper_.kill_strays().empty() && !(tasks_ && tasks_->populated()))
        report(write_lost_record());
}

void KeptStep::report(message::Ended ended) {
    const auto tell = handlers_.ended; // A copy, since it may destroy this object.
    tell(std::move(ended));
}

message::Ended KeptStep::write_lost_record() {
    const std::string how = describe_wait_status(*keeper_status_);
    event::about(status.record, event::keeper_died,
                 format("the keeper of {} {}; what was in its scope has been killed",
                        status.id().title(), how))
        .send();
    Record record = status.record_now();
    record.usage = last_usage_;
    record.end = wall_now();
    record.take_cause({State::Lost, "its step keeper " + how});
    message::Ended ended{.record = {}, .by_corral = true};
    ended.record = Spool(paths_.spool()).finish(record, ended.spooled);
    if (client_)
        send_or_drop(client_.get(), Letter::of(ended));
    return ended;
}

} // namespace corral
