#include "corrald/calls/readings.h"

#include "corrald/actions.h"

#include <algorithm>

namespace corral {

void in_turn(FairQueue& queue, const bus::Call& call, FairQueue::Work work) {
    queue.submit(call.uid(), [call, run = std::move(work)](FairQueue::Turn turn) {
        call.attempt([&] { run(std::move(turn)); });
    });
}

void complete(const bus::Call& call, const std::exception_ptr& failure,
              const std::function<void()>& then) {
    call.attempt([&] {
        if (failure)
            std::rethrow_exception(failure);
        then();
    });
}

void Readings::list(const bus::Call& call, std::shared_ptr<Lister> lister, RowWriter write,
                    Sink<std::string> sink) {
    pick_rows(
        std::make_shared<Rows>(Rows{call, std::move(lister), std::move(write), std::move(sink)}));
}

void Readings::show(const bus::Call& call, Shown shown, RowWriter write, Sink<std::string> sink) {
    const auto rows = std::make_shared<Rows>(
        Rows{call, nullptr, std::move(write), std::move(sink), Access::Owner});
    const auto picked = std::make_shared<std::vector<Shown>>(1, shown);
    in_turn(row_turns_, call,
            [=, this](FairQueue::Turn turn) { write_rows(rows, picked, std::move(turn)); });
}

void Readings::pick_rows(const std::shared_ptr<Rows>& rows) {
    const bus::Call& call = rows->call;
    in_turn(row_turns_, call, [=, this](FairQueue::Turn turn) {
        const auto picked = std::make_shared<std::vector<Shown>>(rows->lister->next());
        const auto is_own = [&](const Shown& each) { return each.status.record.uid == call.uid(); };
        if (rows->access || std::ranges::all_of(*picked, is_own))
            return write_rows(rows, picked, std::move(turn));
        // Outside its turn, so that a slow polkit holds up nobody else's.
        call.ask(action::read_all, [=, this](bool allowed) {
            rows->access = allowed ? Access::Owner : Access::Anyone;
            in_turn(row_turns_, call, [=, this](FairQueue::Turn later) {
                write_rows(rows, picked, std::move(later));
            });
        });
    });
}

void Readings::write_rows(const std::shared_ptr<Rows>& rows,
                          const std::shared_ptr<std::vector<Shown>>& picked, FairQueue::Turn turn) {
    const auto text = std::make_shared<std::string>();
    writer_.post(
        [picked, text, write = rows->write, caller = rows->call.uid(), others = rows->access,
         root = node_.machine().cgroup_root()] {
            for (Shown& shown : std::exchange(*picked, {})) {
                const bool is_own = shown.status.record.uid == caller;
                write(*text,
                      look_at(std::move(shown), root, is_own ? Access::Owner : others.value()));
            }
        },
        [this, rows, text, held = std::move(turn)](const std::exception_ptr& failure) {
            EventLoop::Callback more;
            if (rows->lister && !rows->lister->done())
                more = [this, rows] { rows->call.attempt([&] { pick_rows(rows); }); };
            complete(rows->call, failure, [&] { rows->sink(std::move(*text), std::move(more)); });
        });
}

void Readings::in_history_turn(const bus::Call& call, FairQueue::Work work) {
    in_turn(history_turns_, call, std::move(work));
}

void Readings::query_history(const bus::Call& call, HistoryQuery query,
                             Sink<const HistoryPage&> sink) {
    query.jobs_only = query.jobs_only || query.usage_only;
    if (query.usage_only && !(query.names.empty() && query.states.empty()))
        fail_invalid("usage_only does not go with names or states, which are private");
    if (query.ids.size() + query.users.size() + query.names.size() + query.states.size() > 1000)
        fail(ErrorKind::LimitExceeded,
             "a query may name 1000 ids, users, names and states at the most");
    const auto answer = [=, this](bool allowed) {
        read_page(call, query, allowed ? std::nullopt : std::optional(call.uid()), sink);
    };
    if (query.usage_only)
        answer(true);
    else if (query.all_users)
        call.require(action::read_all, [answer] { answer(true); });
    else
        call.ask(action::read_all, answer);
}

void Readings::read_page(const bus::Call& call, HistoryQuery query, std::optional<uid_t> owner,
                         const Sink<const HistoryPage&>& sink) {
    in_history_turn(call, [=, this](const FairQueue::Turn& turn) {
        node_.history().query(
            query, owner,
            [=, this, held = turn](const HistoryPage& page, const std::exception_ptr& failure) {
                HistoryQuery rest = query;
                rest.cursor = page.cursor;
                EventLoop::Callback more;
                if (page.more)
                    more = [=, this] { call.attempt([&] { read_page(call, rest, owner, sink); }); };
                complete(call, failure, [&] { sink(page, std::move(more)); });
            });
    });
}

} // namespace corral
