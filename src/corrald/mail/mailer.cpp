#include "corrald/mail/mailer.h"

#include "corrald/submission.h"

#include <unistd.h>

namespace corral {
namespace {

/// An array's elements speak only if they were asked to, and the array itself only if not.
std::set<MailEvent> mail_wanted_by(const Record& job) {
    std::set<MailEvent> wanted =
        job.asked ? job.asked->mail.wanted_events() : std::set<MailEvent>();
    const bool for_each = wanted.contains(MailEvent::ArrayTasks);
    return (job.array_job && !for_each) || (job.array && for_each) ? std::set<MailEvent>() : wanted;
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

void Mailer::on(const jobs::News& news) {
    using enum jobs::News::Kind;
    if (news.kind == Progressed) {
        on_progress(*news.status);
    } else if (news.kind == RunEnded || news.kind == Closed) {
        begun_.erase(news.id);
        if (const auto event = mail_for_ending(mail_wanted_by(*news.record), news.record->state))
            send(*news.record, *event);
    } else if (const Entry* entry = news.kind == Doomed ? queue_.find(news.id) : nullptr;
               entry && !entry->is_element()) {
        const Record job = describe_waiting(*entry, *entry).record;
        if (parse_mail_events(job.asked->mail.events).contains(MailEvent::InvalidDepend))
            send(job, MailEvent::InvalidDepend);
    }
}

void Mailer::on_progress(const Status& status) {
    const Record& job = status.record;
    if (!job.asked || !job.asked->mail.is_wanted() || !status.progress.start)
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

void Mailer::tell_of_idle_gpus(const Record& job) {
    const Mail wish = job.asked ? job.asked->mail : Mail();
    if (wish.notify && wish.wanted_events().contains(MailEvent::IdleGpus))
        outbox_.add({{job.id, job.uid, MailEvent::IdleGpus, {}}, true});
    if (access(config_.mail_program.c_str(), X_OK) == 0)
        outbox_.add({{job.id, job.uid, MailEvent::IdleGpus, wish.addresses}});
}

void Mailer::send(const Record& job, MailEvent event) {
    const Mail& wish = job.asked->mail;
    if (wish.notify)
        outbox_.add({{job.id, job.uid, event, {}}, true});
    // On a node that sends no mail, the events were named for the command alone.
    if (!wish.notify || (parse_mail_events(wish.events).contains(event) &&
                         access(config_.mail_program.c_str(), X_OK) == 0))
        outbox_.add({{job.id, job.uid, event, wish.addresses}});
}

} // namespace corral
