#include "job_calls.h"

#include "corrald/event_log.h"

#include <csignal>

namespace corral {
namespace {

constexpr size_t most_waiting_per_user = 1024;
/// The system bus drops a connection that sends 32 MiB at once.
constexpr size_t largest_reply = 30 << 20;

constexpr size_t most_cancelled_at_once = 10'000;

[[noreturn]] void fail_unknown(const Id& id) {
    fail(ErrorKind::NotFound, "there is no {} (see \"corral list\" and \"corral acct\")",
         id.title());
}

} // namespace

void complete(const bus::Call& call, const std::exception_ptr& failure,
              const std::function<void()>& then) {
    call.attempt([&] {
        if (failure)
            std::rethrow_exception(failure);
        then();
    });
}

void JobCalls::in_turn(FairQueue& queue, const bus::Call& call,
                       std::function<void(FairQueue::Turn)> work) {
    queue.submit(call.uid(), [call, run = std::move(work)](FairQueue::Turn turn) {
        call.attempt([&] { run(turn); });
    });
}

void JobCalls::reply_views(const bus::Call& call, std::function<std::vector<Shown>()> select,
                           Access to_others, Verbosity verbosity, const JsonReply& reply) {
    const JsonStyle style = verbosity == Verbosity::Brief ? JsonStyle::Brief : JsonStyle::Compact;
    in_turn(view_turns_, call, [=, this](const FairQueue::Turn& turn) {
        const auto json = std::make_shared<std::string>();
        reader_.post(
            [=, copies = select(), root = node_.machine().cgroup_root(), uid = call.uid()] {
                for (const Shown& shown : copies) {
                    const Access access =
                        shown.status.record.uid == uid ? Access::Owner : to_others;
                    json->append(json->empty() ? "" : ",");
                    json->append(to_json(view_status(shown, root, access, verbosity), style));
                    if (json->size() > largest_reply)
                        fail(ErrorKind::LimitExceeded,
                             "there is too much to list at once; ask for one job");
                }
            },
            [call, json, reply, turn](const std::exception_ptr& failure) {
                complete(call, failure, [&] { reply(*json); });
            });
    });
}

void JobCalls::list(const bus::Call& call, const Value& options, const JsonReply& reply) {
    const auto wanted = from_options<Listing>(options);
    const auto select = [this, wanted, uid = call.uid()] { return show_all(node_, wanted, uid); };
    call.ask(action::read_all, [=, this](bool allowed) {
        reply_views(call, select, allowed ? Access::Owner : Access::Anyone,
                    wanted.brief ? Verbosity::Brief : Verbosity::Whole,
                    [reply](const std::string& json) { reply("[" + json + "]"); });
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
        reply_views(
            call, [last = *alive] { return std::vector{last}; }, Access::Owner, Verbosity::Whole,
            [call](const std::string& json) { call.reply(json); });
    });
}

void JobCalls::get_script(const bus::Answerable<std::vector<uint8_t>>& call, const Id& id) {
    call.require_unless_owner(node_.owner(id), action::read_all, [=, this] {
        in_turn(hievent_log_turns_, call, [=, this](const FairQueue::Turn& turn) {
            node_.control().read_script(
                id, [call, turn](const std::string& script, const std::exception_ptr& failure) {
                    complete(call, failure, [&] { call.reply({script.begin(), script.end()}); });
                });
        });
    });
}

void JobCalls::reply_record(const Json& call, const Id& id) {
    in_turn(hievent_log_turns_, call, [=, this](const FairQueue::Turn& turn) {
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
            reply_if_allowed(call, as_element(*record, element.command_number()));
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

void JobCalls::on_changed(const Id& id) {
    watchers_.tell([&](const Watchers::Wish& wish) {
        return wish.occasion == Occasion::Change &&
               resolve(node_.queue(), wish.id).job() == id.job();
    });
}

void JobCalls::on_idle() {
    watchers_.tell([](const Watchers::Wish& wish) { return wish.occasion == Occasion::Idle; });
}

void JobCalls::on_ended(const Id& id) {
    // An array's element is waited for by the array's id, but ends under its own.
    const auto is_over = [&](const Id& awaited) {
        return (awaited.job() == id.job() || awaited.is_command()) && !node_.may_be_alive(awaited);
    };
    on_changed(id);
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
        in_turn(event_log_turns_, call, [=, this](const FairQueue::Turn& turn) {
            const auto json = std::make_shared<std::string>();
            const auto owner = allowed ? std::nullopt : std::optional(call.uid());
            journal_reader_.post([=] { *json = to_json(read_event_log(id.job(), owner)); },
                                 [call, json, turn](const std::exception_ptr& failure) {
                                     complete(call, failure, [&] { call.reply(*json); });
                                 });
        });
    });
}

void JobCalls::query_history(const bus::Call& call, const Value& options,
                             const std::function<void(const HistoryPage&)>& reply) {
    auto query = from_options<HistoryQuery>(options);
    query.jobs_only = query.jobs_only || query.usage_only;
    if (query.usage_only && !(query.names.empty() && query.states.empty()))
        fail_invalid("usage_only does not go with names or states, which are private");
    if (query.ids.size() + query.users.size() + query.names.size() + query.states.size() > 1000)
        fail(ErrorKind::LimitExceeded,
             "a query may name 1000 ids, users, names and states at the most");
    const auto answer = [=, this](bool allowed) {
        in_turn(hievent_log_turns_, call, [=, this](const FairQueue::Turn& turn) {
            node_.history().query(
                query, allowed ? std::nullopt : std::optional(call.uid()),
                [call, reply, turn](const HistoryPage& page, const std::exception_ptr& failure) {
                    complete(call, failure, [&] { reply(page); });
                });
        });
    };
    if (query.usage_only)
        answer(true);
    else if (query.all_users)
        call.require(action::read_all, [answer] { answer(true); });
    else
        call.ask(action::read_all, answer);
}

void JobCalls::reply_when_stored(const Done& call, const Id& id) {
    node_.when_stored(id, [call](const std::exception_ptr& failure) {
        call.attempt([&] {
            try {
                if (failure)
                    std::rethrow_exception(failure);
            } catch (const Error& error) {
                fail(error.kind(), "that is done, but a restart of the daemon could undo it: {}",
                     error.what());
            }
            call.reply();
        });
    });
}

void JobCalls::control(const Done& call, const Id& id, std::function<void()> deed,
                       const bus::Action& right) {
    call.require_unless_owner(node_.owner(id), right, [=, this] {
        deed();
        reply_when_stored(call, id);
    });
}

void JobCalls::send(const Done& call, const message::Command& command) {
    call.require_unless_owner(node_.owner(message::target_of(command)), action::manage_jobs,
                              [=, this] {
                                  node_.control().send(command, call.uid());
                                  call.reply();
                              });
}

void JobCalls::cancel(const Done& call, const Id& id) {
    control(
        call, id, [=, this] { node_.control().cancel(id, call.uid()); }, action::cancel_jobs);
}

void JobCalls::cancel_many(const Done& call, const std::vector<std::string>& words) {
    if (words.size() > most_cancelled_at_once)
        fail(ErrorKind::LimitExceeded, "{} jobs may be cancelled at once at the most",
             most_cancelled_at_once);
    std::vector<Id> ids;
    bool all_own = true;
    for (const std::string& word : words) {
        const Id& id = ids.emplace_back(Id::parse(word));
        all_own = all_own && (!node_.may_be_alive(id) || node_.owner(id) == call.uid());
    }
    const auto cancel_all = [=, this] {
        Id stored;
        std::optional<Error> refusal;
        for (const Id& id : ids) {
            try {
                if (node_.may_be_alive(id))
                    node_.control().cancel(id, call.uid());
            } catch (const Error& error) {
                refusal = error; // One that fails does not stop the others.
            }
            if (const Entry* entry = node_.queue().find(id.job()); entry && entry->stored())
                stored = id;
        }
        refusal ? call.fail(*refusal) : reply_when_stored(call, stored);
    };
    all_own ? cancel_all() : call.require(action::cancel_jobs, cancel_all);
}

void JobCalls::hold(const Done& call, const Id& id) {
    control(call, id, [=, this] { node_.control().hold(id, call.uid()); });
}

void JobCalls::release(const Done& call, const Id& id) {
    const auto release_as = [=, this](bool admin) {
        node_.control().release(id, call.uid(), admin);
        reply_when_stored(call, id);
    };
    if (node_.owner(id) == call.uid())
        call.ask(action::manage_jobs, release_as);
    else
        call.require(action::manage_jobs, [release_as] { release_as(true); });
}

void JobCalls::requeue(const Done& call, const Id& id) {
    control(call, id, [=, this] { node_.control().requeue(id, call.uid(), false); });
}

void JobCalls::requeue_held(const Done& call, const Id& id) {
    control(call, id, [=, this] { node_.control().requeue(id, call.uid(), true); });
}

void JobCalls::signal(const Done& call, const message::Signal& signal) {
    if (signal.number < 1 || signal.number > SIGRTMAX)
        fail_invalid("{} is not a signal", signal.number);
    send(call, signal);
}

void JobCalls::update(const Done& call, const Id& id, const Value& options) {
    const auto changes = from_options<Changes>(options);
    validate(changes);
    const uid_t owner = node_.owner(id);
    const auto authorize = [=, this] { authorize_update(call, id, changes); };
    node_.intake().verify(
        Dependency::parse(changes.dependency.value_or("")), [=, this](const Error* error) {
            if (error)
                call.fail(*error);
            else
                node_.users().with_limits(owner, [=] { call.attempt(authorize); });
        });
}

void JobCalls::authorize_update(const Done& call, const Id& id, const Changes& changes) {
    const uid_t owner = node_.owner(id);
    const auto apply = [=, this](bool lifts_time) {
        control(
            call, id, [=, this] { node_.control().update(id, changes, call.uid(), lifts_time); },
            changes_only_limits(changes) ? action::change_limits : action::manage_jobs);
    };
    const UserLimits* limits = node_.users().limits_of(owner);
    const Usec most = !limits ? 0us : limits->max_time.value_or(Usec::max());
    const Usec asked = changes.time_limit == 0us ? Usec::max() : changes.time_limit.value_or(0us);
    const Entry* job =
        id.step_number() <= 0 ? node_.queue().find(resolve(node_.queue(), id).job()) : nullptr;
    if (id.step_number() <= 0 && asked > most)
        return call.require(action::exceed_time, [apply] { apply(true); });
    // Or else a user could submit what polkit allows, and then make it anything.
    if (job && owner == call.uid() &&
        (changes_resources(changes) || asked > job->demand->time_limit.value_or(Usec::max())))
        return call.require(action::run(owner, changed_demand(*job->demand, changes, false), node_),
                            [apply] { apply(false); });
    apply(false);
}

void JobCalls::attach(const bus::Answerable<sdbus::UnixFd>& call, const Id& id) {
    // To type into a user's terminal is to be that user, which no polkit action grants.
    if (call.uid() != node_.owner(id.is_step() ? id : id.step(0)) && call.uid() != 0)
        fail(ErrorKind::AccessDenied, "only its owner may attach to {}", id.title());
    auto [ours, theirs] = make_socket_pair();
    node_.control().send(message::Attach{id}, call.uid(), std::move(ours));
    call.reply(sdbus::UnixFd(theirs.get()));
}

void JobCalls::rejoin(const bus::Answerable<sdbus::UnixFd>& call, const Id& id) {
    if (call.uid() != node_.owner(id.job()))
        fail(ErrorKind::AccessDenied, "only its owner may be the client of {}", id.job().title());
    auto [ours, theirs] = make_socket_pair();
    node_.control().rejoin(id, std::move(ours));
    call.reply(sdbus::UnixFd(theirs.get()));
}

} // namespace corral
