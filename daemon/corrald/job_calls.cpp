#include "job_calls.h"

#include "corrald/event_log.h"
#include "job/journal_output.h"

namespace corral {
namespace {

constexpr size_t most_waiting_per_user = 1024;
constexpr int most_jobs_listed = 10'000;
/// The system bus drops a connection that sends 32 MiB at once.
constexpr size_t largest_reply = 30 << 20;

/// An array's element is waited for by the array's id, but has news under its own.
bool is_about(const jobs::News& news, const Id& awaited) {
    return awaited.job() == news.id.job() ||
           (news.element_of && awaited.job() == news.element_of->job() &&
            awaited.command_number() == news.element_of->command_number());
}

[[noreturn]] void fail_unknown(const Id& id) {
    fail(ErrorKind::NotFound, "there is no {} (see \"corral list\" and \"corral acct\")",
         id.title());
}

[[noreturn]] void fail_too_many() {
    fail(ErrorKind::LimitExceeded,
         "at most {} jobs can be listed at once; ask with \"after\" and \"limit\"",
         most_jobs_listed);
}

/// Each row is followed by a comma.
Readings::RowWriter json_rows(bool brief) {
    return [brief](std::string& rows, const Alive& row) {
        rows += brief ? to_json(row.flattened(Alive::Verbosity::Brief), JsonStyle::Brief)
                      : to_json(row.flattened());
        rows += ',';
    };
}

} // namespace

void JobCalls::list(const bus::Call& call, const Value& options, const JsonReply& reply) {
    const auto wanted = from_options<Listing>(options);
    if (!wanted.job &&
        (wanted.limit > most_jobs_listed || (!wanted.limit && !wanted.mine && wanted.waiting &&
                                             node_.queue().entries().size() > most_jobs_listed)))
        fail_too_many();
    const auto lister = std::make_shared<Lister>(node_, wanted, call.uid());
    const auto json = std::make_shared<std::string>("[");
    in_turn(list_turns_, call, [=, this](const FairQueue::Turn& turn) {
        const auto gather = [=, held = turn](const std::string& rows,
                                             const EventLoop::Callback& more) {
            if (lister->jobs() > most_jobs_listed && !wanted.job)
                fail_too_many();
            if (json->append(rows).size() > largest_reply)
                fail(ErrorKind::LimitExceeded,
                     "there is too much to list at once; ask for fewer jobs");
            if (more)
                return more();
            json->resize(std::max<size_t>(json->size() - 1, 1));
            reply(json->append("]"));
        };
        readings_.list(call, lister, json_rows(wanted.brief), gather);
    });
}

void JobCalls::get_status(const Json& call, const Id& id) {
    if (!node_.may_be_alive(id))
        return reply_record(call, id);
    call.require_unless_owner(node_.owner(id), action::read_all, [=, this] {
        // It may end while the call waits for its turn.
        const auto alive = show(node_, id);
        if (!alive)
            return reply_record(call, id);
        readings_.show(call, *alive, json_rows(false),
                       [call](const std::string& row, const EventLoop::Callback&) {
                           call.reply(row.substr(0, row.size() - 1));
                       });
    });
}

void JobCalls::get_script(const Script& call, const Id& id) {
    if (const Entry* entry = node_.queue().find(node_.queue().resolve(id).job()); is_shown(entry))
        return reply_script(call, entry->origin(), entry->uid);
    readings_.in_history_turn(call, [=, this](const FairQueue::Turn& turn) {
        node_.history().find(id.job(), [this, call, id, turn](const std::optional<Record>& record,
                                                              const std::exception_ptr& failure) {
            complete(call, failure, [&] {
                if (!record || record->job_kind != JobKind::Batch)
                    fail(ErrorKind::NotFound, ErrorCode::NoSuchJob, "{} is no batch job",
                         id.job().title());
                reply_script(call, record->array_job.value_or(record->id), record->uid);
            });
        });
    });
}

void JobCalls::reply_script(const Script& call, const Id& job, uid_t owner) {
    const auto reply = [call, job](const std::optional<std::string>& script) {
        if (!script)
            fail(ErrorKind::NotFound, "no script of {} is kept", job.title());
        call.reply({script->begin(), script->end()});
    };
    call.require_unless_owner(owner, action::read_all, [=, this] {
        readings_.in_history_turn(call, [=, this](const FairQueue::Turn& turn) {
            node_.disk().read_script(job,
                                     [call, reply, turn](const auto& script, const auto& failure) {
                                         complete(call, failure, [&] { reply(script); });
                                     });
        });
    });
}

void JobCalls::reply_record(const Json& call, const Id& id) {
    if (const auto unstarted = find_unstarted(node_, id))
        return reply_if_allowed(call, *unstarted);
    readings_.in_history_turn(call, [=, this](const FairQueue::Turn& turn) {
        node_.history().find(id, [this, call, id, turn](const std::optional<Record>& record,
                                                        const std::exception_ptr& failure) {
            complete(call, failure, [&] {
                if (!record && !id.is_command())
                    fail_unknown(id);
                record ? reply_if_allowed(call, *record) : reply_unstarted(call, id);
            });
        });
    });
}

/// An element that was cancelled with its array is only named in the array's record.
void JobCalls::reply_unstarted(const Json& call, const Id& element) {
    node_.history().find(element.job(), [=, this](const std::optional<Record>& record,
                                                  const std::exception_ptr& failure) {
        complete(call, failure, [&] {
            if (!record || !record->array ||
                !IndexSet::parse(record->array->unstarted).has(element.command_number()))
                fail_unknown(element);
            reply_if_allowed(call, as_unstarted(*record, element.command_number()));
        });
    });
}

void JobCalls::reply_if_allowed(const Json& call, const Record& record) {
    call.require_unless_owner(record.uid, action::read_all,
                              [call, json = to_json(to_value(record))] { call.reply(json); });
}

void JobCalls::require_right_to_wait(const bus::Call& call, const Id& id,
                                     std::function<void()> then) {
    if (node_.running().find(id) || (node_.may_be_alive(id) && node_.queue().find(id.job())))
        call.require_unless_owner(node_.owner(id), action::read_all, std::move(then));
    else
        then();
}

void JobCalls::wait(const Json& call, const Id& id) {
    require_right_to_wait(call, id, [=, this] {
        if (!node_.may_be_alive(id))
            return reply_record(call, id);
        // The bus does not say when a caller has given up, so the oldest makes room.
        auto& waiting = waiting_[call.uid()];
        if (waiting.size() == most_waiting_per_user) {
            waiting.front().second.fail(
                Error(ErrorKind::Unavailable, "too many calls are waiting; ask again"));
            waiting.pop_front();
        }
        waiting.emplace_back(id, call);
    });
}

void JobCalls::watch(const bus::Answerable<sdbus::UnixFd>& call, Occasion occasion,
                     const std::string& id) {
    if (occasion == Occasion::Idle && !id.empty())
        fail_invalid("only the whole node can be idle, so give an empty id");
    const Watchers::Wish wish{occasion, occasion == Occasion::Idle ? Id() : Id::parse(id)};
    const auto join_watchers = [=, this] {
        const bool over = occasion == Occasion::Idle ? node_.idle() : !node_.may_be_alive(wish.id);
        const Fd socket = over ? Watchers::fulfilled() : watchers_.add(call.uid(), wish);
        call.reply(sdbus::UnixFd(socket.get()));
    };
    if (occasion == Occasion::Idle)
        call.require(action::manage_node, join_watchers);
    else
        require_right_to_wait(call, wish.id, join_watchers);
}

void JobCalls::on_changed(const jobs::News& news) {
    watchers_.tell([&](const Watchers::Wish& wish) {
        return wish.occasion == Occasion::Change && is_about(news, wish.id);
    });
}

void JobCalls::on_idle() {
    watchers_.tell([](const Watchers::Wish& wish) { return wish.occasion == Occasion::Idle; });
}

void JobCalls::on_ended(const jobs::News& news) {
    const auto is_over = [&](const Id& awaited) {
        return is_about(news, awaited) && !node_.may_be_alive(awaited);
    };
    on_changed(news);
    watchers_.tell([&](const Watchers::Wish& wish) {
        return wish.occasion != Occasion::Idle && is_over(wish.id);
    });
    for (auto& [uid, waiting] : waiting_) {
        waiting.remove_if([&](const std::pair<Id, Json>& waiter) {
            const bool over = is_over(waiter.first);
            if (over)
                waiter.second.attempt([&] { reply_record(waiter.second, waiter.first); });
            return over;
        });
    }
}

void JobCalls::get_event_log(const Json& call, const Id& id) {
    call.ask(action::read_all, [=, this](bool allowed) {
        in_turn(journal_turns_, call, [=, this](const FairQueue::Turn& turn) {
            const auto json = std::make_shared<std::string>();
            const auto owner = allowed ? std::nullopt : std::optional(call.uid());
            journal_reader_.post([=] { *json = to_json(read_event_log(id.job(), owner)); },
                                 [call, json, turn](const std::exception_ptr& failure) {
                                     complete(call, failure, [&] { call.reply(*json); });
                                 });
        });
    });
}

/// It reads only what the caller's own uid has written, and so needs no permission.
void JobCalls::read_output(const bus::Answerable<std::string, std::string>& call, const Id& step,
                           const std::string& cursor) {
    in_turn(journal_turns_, call, [=, this](const FairQueue::Turn& turn) {
        const auto output = std::make_shared<JournalOutput>();
        journal_reader_.post(
            [=, uid = call.uid()] { *output = read_journal_output(step, uid, cursor); },
            [call, output, turn](const std::exception_ptr& failure) {
                complete(call, failure, [&] { call.reply(output->text, output->cursor); });
            });
    });
}

void JobCalls::query_history(const bus::Call& call, const Value& options,
                             const std::function<void(const HistoryPage&)>& reply) {
    readings_.query_history(
        call, from_options<HistoryQuery>(options),
        [reply](const HistoryPage& page, const EventLoop::Callback&) { reply(page); });
}

void JobCalls::control(const Done& call, Verb verb, const Id& id, const Value& options) {
    corral::control(node_, call, verb, {id}, options, [call](const std::vector<Refused>& refused) {
        refused.empty() ? call.reply() : call.fail(refused[0].error());
    });
}

void JobCalls::control_many(const bus::Call& call, Verb verb, const std::vector<std::string>& words,
                            const Value& options, ControlReply reply) {
    if (words.size() > most_targets_a_call)
        fail(ErrorKind::LimitExceeded, "one call may name {} jobs at the most",
             most_targets_a_call);
    std::vector<Target> targets;
    targets.reserve(words.size());
    for (const std::string& word : words)
        targets.push_back(Target::parse(word));
    corral::control(node_, call, verb, std::move(targets), options, std::move(reply));
}

void JobCalls::connect(const bus::Answerable<sdbus::UnixFd>& call, const Id& id, bool follows) {
    // To type into a user's terminal is to be that user, which no polkit action grants.
    if (call.uid() != node_.owner(id.is_step() ? id : id.step(0)) && call.uid() != 0)
        fail(ErrorKind::AccessDenied, "only its owner may attach to {}", id.title());
    auto [ours, theirs] = make_socket_pair();
    const Id resolved = node_.queue().resolve(id);
    if (!node_.running().find_job(resolved))
        fail(ErrorKind::Busy, ErrorCode::Pending, "{} is pending, so it cannot be attached to",
             id.title());
    node_.running().send(message::Attach{resolved, follows}, call.uid(), std::move(ours));
    call.reply(sdbus::UnixFd(theirs.get()));
}

void JobCalls::rejoin(const bus::Answerable<sdbus::UnixFd>& call, const Id& id) {
    if (call.uid() != node_.owner(id.job()))
        fail(ErrorKind::AccessDenied, "only its owner may be the client of {}", id.job().title());
    auto [ours, theirs] = make_socket_pair();
    node_.intake().rejoin(id.job(), std::move(ours));
    call.reply(sdbus::UnixFd(theirs.get()));
}

} // namespace corral
