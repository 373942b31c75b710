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
    const auto rows =
        std::make_shared<Rows>(Rows{call, std::move(lister), std::move(write), std::move(sink)});
    if (!rows->lister->searches())
        return pick_in_turn(rows);
    // Which jobs a search finds would give their names away.
    call.ask(action::read_all, [=, this](bool allowed) {
        rows->access = allowed ? Access::Owner : Access::Anyone;
        rows->lister->search_others_with(*rows->access);
        pick_in_turn(rows);
    });
}

void Readings::show(const bus::Call& call, Shown shown, RowWriter write, Sink<std::string> sink) {
    const auto rows = std::make_shared<Rows>(
        Rows{call, nullptr, std::move(write), std::move(sink), Access::Owner});
    shown.with_samples = true;
    const auto part = std::make_shared<Part>(Part{{}, {std::move(shown)}});
    in_turn(row_turns_, call,
            [=, this](FairQueue::Turn turn) { write_rows(rows, part, std::move(turn)); });
}

/// One part in a turn of the loop, however many ask.
void Readings::pick_in_turn(const std::shared_ptr<Rows>& rows) {
    in_turn(pick_turns_, rows->call, [=, this](const FairQueue::Turn& turn) {
        picking_ = node_.services().loop.soon([=, this, held = turn] {
            picking_.reset();
            rows->call.attempt([&] { pick_rows(rows); });
        });
    });
}

void Readings::pick_rows(const std::shared_ptr<Rows>& rows) {
    const bus::Call& call = rows->call;
    const auto part = std::make_shared<Part>();
    bool needs_polkit = false;
    rows->lister->next([&](Shown&& shown) {
        const auto access = shown.status.record.uid == call.uid() ? Access::Owner : rows->access;
        needs_polkit = needs_polkit || !access;
        if (needs_polkit || !shown.waiting || !part->unwritten.empty())
            part->unwritten.push_back(std::move(shown));
        else
            rows->write(part->text, look_at(std::move(shown), {}, *access));
    });
    const auto write_rest = [=, this] {
        in_turn(row_turns_, call,
                [=, this](FairQueue::Turn turn) { write_rows(rows, part, std::move(turn)); });
    };
    if (part->unwritten.empty())
        return hand_over(rows, std::move(part->text));
    if (!needs_polkit)
        return write_rest();
    call.ask(action::read_all, [=](bool allowed) {
        rows->access = allowed ? Access::Owner : Access::Anyone;
        write_rest();
    });
}

void Readings::write_rows(const std::shared_ptr<Rows>& rows, const std::shared_ptr<Part>& part,
                          FairQueue::Turn turn) {
    writer_.post(
        [part, write = rows->write, caller = rows->call.uid(), others = rows->access,
         root = node_.machine().cgroup_root()] {
            for (Shown& shown : std::exchange(part->unwritten, {})) {
                const Access access =
                    shown.status.record.uid == caller ? Access::Owner : others.value();
                write(part->text, look_at(std::move(shown), root, access));
            }
        },
        [this, rows, part, held = std::move(turn)](const std::exception_ptr& failure) {
            complete(rows->call, failure, [&] { hand_over(rows, std::move(part->text)); });
        });
}

void Readings::hand_over(const std::shared_ptr<Rows>& rows, std::string text) {
    EventLoop::Callback more;
    if (rows->lister && !rows->lister->done())
        more = [this, rows] { rows->call.attempt([&] { pick_in_turn(rows); }); };
    rows->sink(std::move(text), std::move(more));
}

void Readings::in_history_turn(const bus::Call& call, FairQueue::Work work) {
    in_turn(history_turns_, call, std::move(work));
}

void Readings::query_history(const bus::Call& call, HistoryQuery query,
                             Sink<const HistoryPage&> sink) {
    query.jobs_only = query.jobs_only || query.usage_only;
    if (query.usage_only && query.is_private())
        fail_invalid("usage_only does not go with names or states, or a search, which are private");
    if (query.newest_first && query.by_arrival)
        fail_invalid("newest_first does not go with by_arrival");
    if (query.limit && *query.limit < 1)
        fail_invalid("the limit of a page must be at least 1");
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
