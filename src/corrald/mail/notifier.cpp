#include "corrald/mail/notifier.h"

#include "base/enum_names.h"
#include "base/paths.h"
#include "base/text.h"
#include "job/events.h"

#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

constexpr size_t notify_commands_at_once = 8;
constexpr size_t most_notify_commands_waiting = 1000;
/// A user's commands start so far apart, but for a burst. Chat services refuse a higher rate.
constexpr Usec notify_pace = 1s;
constexpr int notify_burst = 20;
constexpr Usec longest_notify_time = 1min;

/// The command runs outside any job, so it gets too little to compute with, and no GPU.
void confine_notify_command(systemd::Properties& properties) {
    properties.uint64("MemoryMax", static_cast<uint64_t>((mebibyte * 256).count()))
        .uint64("TasksMax", 64)
        .uint64("CPUQuotaPerSecUSec", 500'000)
        .text("DevicePolicy", "closed");
}

/// corral-mail reads the command from the job's record, since anyone may read a unit's settings.
systemd::Unit notify_unit(const units::Mail& news, int64_t serial, const NodeServices& services,
                          Fd complaints) {
    const std::string event(name_of(news.event));
    const Usec limit = std::min(services.config.policy.hook_timeout, longest_notify_time);
    systemd::Unit unit{format("corral-notify-{}-{}-{}.service", news.job, event, serial), {}};
    unit.properties.text("Description", "Notification about corral " + news.job.title())
        .text("CollectMode", "inactive-or-failed")
        .command("ExecStart", {internal_program("corral-mail"), news.job.text(), event, "notify"})
        .text("Type", "oneshot")
        .texts("Environment", {format("CORRAL_SESSION={:d}", services.mode == Mode::Session)})
        .descriptor("StandardErrorFileDescriptor", std::move(complaints))
        // At the limit, corral-mail alone is told, so that it can say what the command had printed.
        .text("KillMode", "mixed")
        .uint64("TimeoutStartUSec", static_cast<uint64_t>(limit.count()))
        .uint64("TimeoutStopUSec", static_cast<uint64_t>(Usec(2s).count()));
    if (services.mode == Mode::System)
        confine_notify_command(unit.properties.text("User", std::to_string(news.owner)));
    return unit;
}

/// What corral-mail has said on its stderr, without its name.
std::string complaint_in(const Fd& pipe) {
    char bytes[1024];
    const ssize_t size = std::max<ssize_t>(read(pipe.get(), bytes, sizeof bytes), 0);
    return std::string(trim(cut({bytes, static_cast<size_t>(size)}, ':').second));
}

} // namespace

Notifier::Lane::Lane() : turns(1, most_notify_commands_waiting), pace(notify_pace, notify_burst) {}

Notifier::Notifier(const NodeServices& services)
    : services_(services), turns_(notify_commands_at_once, 1) {}

void Notifier::line_up(const units::Mail& news, int64_t serial, EventLoop::Callback begun) {
    Lane& lane = lanes_[news.owner];
    const Order order{news, serial, std::move(begun)};
    lane.turns.submit(news.owner, [this, order, &lane](const FairQueue::Turn& of_user) {
        const Usec delay = lane.pace.delay(monotonic_now());
        // The timer outlives its call, and must not keep the turn.
        lane.pause = services_.loop.after(delay, [this, order, held = of_user]() mutable {
            turns_.submit(order.news.owner,
                          [this, order, turn = std::move(held)](const FairQueue::Turn& of_node) {
                              services_.loop.guard([&] { run(order, turn, of_node); });
                          });
        });
    });
}

void Notifier::run(const Order& order, const FairQueue::Turn& of_user,
                   const FairQueue::Turn& of_node) {
    Pipe complaints = make_pipe();
    set_nonblocking(complaints.read.get());
    services_.systemd.start(
        notify_unit(order.news, order.serial, services_, std::move(complaints.write)), {},
        [news = order.news, pipe = std::make_shared<Fd>(std::move(complaints.read)), of_user,
         of_node](const Error* error) {
            if (const std::string said = complaint_in(*pipe); error)
                log_failure(news, said.empty() ? error->what() : said);
        });
    order.begun();
}

void Notifier::log_failure(const units::Mail& news, std::string_view cause) {
    Record job;
    job.id = news.job;
    job.uid = news.owner;
    event::about(job, event::notify_failed,
                 format("--notify failed for {} at {}: {}", news.job.title(),
                        uppercase(name_of(news.event)), cause))
        .send();
}

} // namespace corral
