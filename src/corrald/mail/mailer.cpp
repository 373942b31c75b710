#include "corrald/mail/mailer.h"

#include "corrald/submission.h"
#include "corrald/units/units.h"

namespace corral {
namespace {

constexpr size_t mails_at_once = 2;
constexpr size_t most_mails_waiting_per_user = 10'000;

/// An array's elements speak only if they were asked to, and the array itself only if not.
std::set<MailEvent> mail_wanted_by(const Record& job) {
    std::set<MailEvent> wanted = parse_mail_events(job.asked ? job.asked->mail.events : "");
    const bool for_each = wanted.contains(MailEvent::ArrayTasks);
    return (job.array_job && !for_each) || (job.array && for_each) ? std::set<MailEvent>() : wanted;
}

bool cannot_be_met(const Queue& queue, const Entry& entry) {
    const auto obstacle = queue.obstacle(entry);
    return obstacle && obstacle->kind == Wait::DependencyFailed;
}

} // namespace

std::optional<MailEvent> mail_for_ending(const std::set<MailEvent>& wanted, State state) {
    using enum MailEvent;
    const std::vector<MailEvent> fitting = state == State::Requeued    ? std::vector{Requeue}
                                           : state == State::Completed ? std::vector{End}
                                           : state == State::Timeout
                                               ? std::vector{TimeLimit, Fail, End}
                                               : std::vector{Fail, End};
    for (const MailEvent event : fitting)
        if (wanted.contains(event))
            return event;
    return std::nullopt;
}

Mailer::Mailer(EventLoop& loop, Mode mode, const NodeConfig& config, const Queue& queue,
               systemd::Manager& systemd, FaultLog& faults)
    : loop_(loop), mode_(mode), config_(config), queue_(queue), systemd_(systemd), faults_(faults),
      turns_(mails_at_once, most_mails_waiting_per_user) {}

void Mailer::on_queued(const Entry& entry) {
    if (entry.dependency.terms.empty() || entry.is_element())
        return;
    const Record job = describe_waiting(entry, entry).record;
    if (parse_mail_events(job.asked->mail.events).contains(MailEvent::InvalidDepend) &&
        (job.submitted > since_ || !cannot_be_met(queue_, entry))) {
        dependents_.insert(entry.id);
        next_look_ = loop_.after(1s, [this] { look_at_dependents(); });
    }
}

void Mailer::on_changed(const Status& status) {
    const Record& job = status.record;
    if (!job.asked || job.asked->mail.events.empty() || !status.progress.start)
        return;
    Record subject = job;
    if (job.array_job && mail_wanted_by(job).empty()) {
        subject.id = *job.array_job;
        subject.array_job.reset();
    }
    if (begun_.try_emplace(subject.id).second && status.progress.start > since_ &&
        mail_wanted_by(subject).contains(MailEvent::Begin))
        send(subject, MailEvent::Begin);
    if (subject.id == job.id)
        await_time_marks(status);
}

void Mailer::await_time_marks(const Status& job) {
    std::vector<Watch>& timers = begun_[job.id()];
    timers.clear();
    if (!job.record.time_limit || job.progress.phase != Phase::Running)
        return;
    const Usec elapsed = job.progress.stopwatch.elapsed(monotonic_now());
    for (const auto& mark : {std::pair{MailEvent::TimeLimit50, 50},
                             {MailEvent::TimeLimit80, 80},
                             {MailEvent::TimeLimit90, 90}})
        if (const Usec left = *job.record.time_limit * mark.second / 100 - elapsed;
            left > 0us && mail_wanted_by(job.record).contains(mark.first))
            timers.push_back(
                loop_.after(left, [this, mark, record = job.record] { send(record, mark.first); }));
}

void Mailer::on_concluded(const Record& job) {
    begun_.erase(job.id);
    dependents_.erase(job.id);
    if (const auto event = mail_for_ending(mail_wanted_by(job), job.state))
        send(job, *event);
    if (!dependents_.empty() && !next_look_)
        next_look_ = loop_.after(1s, [this] { look_at_dependents(); });
}

void Mailer::look_at_dependents() {
    next_look_.reset();
    std::erase_if(dependents_, [this](const Id& job) {
        const Entry* entry = queue_.find(job);
        const bool failed = entry && cannot_be_met(queue_, *entry);
        if (failed)
            send(describe_waiting(*entry, *entry).record, MailEvent::InvalidDepend);
        return !entry || failed;
    });
}

void Mailer::send(const Record& job, MailEvent event) {
    const auto report = [this, id = job.id](const Error* error) {
        if (error)
            faults_.report("mail", format("no mail was sent for {}: {} (see \"journalctl -u "
                                          "'corral-mail-*'\")",
                                          id.title(), error->what()));
        else
            faults_.clear("mail");
    };
    const units::Message message{job.id, job.uid, event, job.asked->mail.addresses, ++sent_};
    try {
        turns_.submit(job.uid, [=, this](const FairQueue::Turn& turn) {
            systemd_.start(units::mail(message, config_, mode_), {},
                           [report, turn](const Error* error) { report(error); });
        });
    } catch (const Error& error) {
        report(&error);
    }
}

} // namespace corral
