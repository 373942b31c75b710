#include "job_calls.h"

#include "actions.h"
#include "node/view.h"

#include <csignal>

namespace corral {
namespace {

constexpr size_t most_waiting_per_user = 1024;
/// The system bus drops a connection that sends 32 MiB at once.
constexpr size_t largest_reply = 30 << 20;

struct Listing {
    std::optional<Id> job;
    bool mine = false;

    static void fields(auto& self, auto&& visit) {
        visit("job_id", self.job);
        visit("mine", self.mine);
    }
};

struct Changes {
    std::optional<std::string> name;
    std::optional<Usec> time_limit;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("time_limit_usec", self.time_limit);
    }
};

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

uid_t JobCalls::owner(const Id& id) const {
    const Status* status = node_.find(id);
    return (status ? *status : node_.job(id).status()).record.uid;
}

void JobCalls::reply_views(const Json& call, std::function<std::vector<const Status*>()> select,
                           bool may_read_all, bool as_array) {
    in_turn(view_turns_, call, [=, this](const FairQueue::Turn& turn) {
        std::vector<Status> statuses;
        for (const Status* status : select())
            statuses.push_back(*status);
        const auto json = std::make_shared<std::string>();
        reader_.post(
            [=, copies = std::move(statuses), root = node_.machine().cgroup_root(),
             uid = call.uid()] {
                for (const Status& status : copies) {
                    json->append(json->empty() ? "" : ",");
                    json->append(to_json(
                        view_status(status, root, may_read_all || status.record.uid == uid)));
                    if (json->size() > largest_reply)
                        fail(ErrorKind::LimitExceeded,
                             "there is too much to list at once; ask for one job");
                }
            },
            [call, json, as_array, turn](const std::exception_ptr& failure) {
                complete(call, failure, [&] { call.reply(as_array ? "[" + *json + "]" : *json); });
            });
    });
}

void JobCalls::list(const Json& call, const Value& options) {
    const auto select = [this, wanted = from_options<Listing>(options), uid = call.uid()] {
        std::vector<const Status*> statuses = node_.statuses();
        std::erase_if(statuses, [&](const Status* status) {
            return (wanted.job && status->id().job() != wanted.job->job()) ||
                   (wanted.mine && status->record.uid != uid);
        });
        return statuses;
    };
    call.ask(action::read_all,
             [=, this](bool allowed) { reply_views(call, select, allowed, true); });
}

void JobCalls::get_status(const Json& call, const Id& id) {
    if (!node_.may_be_alive(id))
        return reply_record(call, id);
    call.require_unless_owner(owner(id), action::read_all, [=, this] {
        // It may end while the call waits for its turn.
        const Status* alive = node_.find(id);
        if (!alive)
            return reply_record(call, id);
        reply_views(
            call, [last = *alive] { return std::vector{&last}; }, true, false);
    });
}

void JobCalls::reply_record(const Json& call, const Id& id) {
    in_turn(history_turns_, call, [=, this](const FairQueue::Turn& turn) {
        node_.archivist().find(id, [call, id, turn](const std::optional<Record>& record,
                                                    const std::exception_ptr& failure) {
            complete(call, failure, [&] {
                if (!record)
                    fail(ErrorKind::NotFound,
                         "there is no {} (see \"corral list\" and \"corral acct\")", id.title());
                call.require_unless_owner(
                    record->uid, action::read_all,
                    [call, json = to_json(to_value(*record))] { call.reply(json); });
            });
        });
    });
}

void JobCalls::wait(const Json& call, const Id& id) {
    const auto join_waiters = [=, this] {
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
    };
    if (const Status* status = node_.find(id))
        call.require_unless_owner(status->record.uid, action::read_all, join_waiters);
    else
        join_waiters();
}

void JobCalls::on_ended(const Id& id) {
    for (auto& [uid, waiting] : waiting_) {
        waiting.remove_if([&](const std::pair<Id, Json>& waiter) {
            const bool over = waiter.first.job() == id.job() && !node_.may_be_alive(waiter.first);
            if (over)
                waiter.second.attempt([&] { reply_record(waiter.second, waiter.first); });
            return over;
        });
    }
}

void JobCalls::query_history(const bus::Answerable<std::string, std::string, bool>& call,
                             HistoryQuery query) {
    if (query.ids.size() + query.users.size() + query.names.size() + query.states.size() > 1000)
        fail(ErrorKind::LimitExceeded,
             "a query may name 1000 ids, users, names and states at the most");
    const auto answer = [=, this](bool allowed) {
        in_turn(history_turns_, call, [=, this](const FairQueue::Turn& turn) {
            node_.archivist().query(
                query, allowed ? std::nullopt : std::optional(call.uid()),
                [call, turn](const HistoryPage& page, const std::exception_ptr& failure) {
                    complete(call, failure,
                             [&] { call.reply(page.records, page.cursor, page.more); });
                });
        });
    };
    if (query.all_users)
        call.require(action::read_all, [answer] { answer(true); });
    else
        call.ask(action::read_all, answer);
}

void JobCalls::control(const Done& call, const message::Command& command) {
    call.require_unless_owner(owner(message::target_of(command)), action::manage_jobs, [=, this] {
        node_.control(command, call.uid());
        call.reply();
    });
}

void JobCalls::signal(const Done& call, const Id& id, int signal) {
    if (signal < 1 || signal > SIGRTMAX)
        fail_invalid("{} is not a signal", signal);
    control(call, message::Signal{id, signal});
}

void JobCalls::update(const Done& call, const Id& id, const Value& options) {
    const auto changes = from_options<Changes>(options);
    validate_name(changes.name.value_or(""));
    validate_time_limit(changes.time_limit.value_or(0us));
    const auto apply = [=, this] {
        control(call, message::Update{id, changes.time_limit, changes.name});
    };
    if (changes.time_limit && id.step_number() <= 0 &&
        exceeds_max_time(*changes.time_limit, node_.config()))
        call.require(action::exceed_time, apply);
    else
        apply();
}

void JobCalls::attach(const bus::Answerable<sdbus::UnixFd>& call, const Id& id) {
    // To type into a user's terminal is to be that user, which no polkit action grants.
    if (call.uid() != owner(id.is_step() ? id : id.step(0)) && call.uid() != 0)
        fail(ErrorKind::AccessDenied, "only its owner may attach to {}", id.title());
    auto [ours, theirs] = make_socket_pair();
    node_.control(message::Attach{id}, call.uid(), std::move(ours));
    call.reply(sdbus::UnixFd(theirs.get()));
}

} // namespace corral
