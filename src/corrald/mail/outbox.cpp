#include "corrald/mail/outbox.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral {
namespace {

constexpr size_t mails_at_once = 2;
constexpr size_t most_mails_waiting_per_user = 10'000;

} // namespace

Outbox::Outbox(const NodeServices& services)
    : services_(services), folder_(services.paths.state + "/mail"),
      turns_(mails_at_once, most_mails_waiting_per_user), notifier_(services) {}

void Outbox::resume() {
    for (const std::string& name : names_in(folder_)) {
        const std::string path = folder_ + "/" + name;
        try {
            line_up(from_value<Item>(parse_json(text_in(path))),
                    from_value<int64_t>(parse_json(name)));
        } catch (const Error& error) {
            log(Priority::Warning, "dropping {}: {}", path, error.what());
            unlink(path.c_str());
        }
    }
}

void Outbox::add(const Item& item) {
    const std::string name = std::to_string(++serial_);
    try {
        write_all(Directory::create(folder_, 0700).open(name, O_WRONLY | O_CREAT).get(),
                  to_json(to_value(item)));
    } catch (const Error&) { // On a full disk it is still sent, unless the daemon stops first.
    }
    try {
        line_up(item, serial_);
    } catch (const Error& error) {
        unlink((folder_ + "/" + name).c_str());
        if (item.notifies)
            Notifier::log_failure(item.mail, "too many of its owner's commands wait already");
        else
            report(item.mail.job, &error);
    }
}

void Outbox::line_up(const Item& item, int64_t serial) {
    // Once its unit is asked for, it needs this daemon no longer.
    const auto forget = [this, serial] { unlink(format("{}/{}", folder_, serial).c_str()); };
    const units::Mail& mail = item.mail;
    if (item.notifies)
        return notifier_.line_up(mail, serial, forget);
    turns_.submit(mail.owner, [=, this](const FairQueue::Turn& turn) {
        services_.loop.guard([&] {
            services_.systemd.start(
                units::mail(mail, serial, services_.config, services_.mode), {},
                [this, job = mail.job, turn](const Error* error) { report(job, error); });
            forget();
        });
    });
}

void Outbox::report(const Id& job, const Error* error) const {
    if (!error)
        return services_.faults.clear("mail");
    services_.faults.report(
        "mail", format("no mail was sent for {}: {} (see \"journalctl -u 'corral-mail-*'\")",
                       job.title(), error->what()));
}

} // namespace corral
