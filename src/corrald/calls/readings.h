// The calls that read many jobs or records, from the bus or from the users' socket. Users take
// turns, and the slow part is done on another thread.
#pragma once

#include "bus/gate.h"
#include "corrald/calls/lister.h"
#include "corrald/node.h"

namespace corral {

class Readings {
public:
    Readings(EventLoop& loop, Node& node) : node_(node), writer_(loop) {}

    /// Appends one row's text, on either thread.
    using RowWriter = std::function<void(std::string& rows, const Alive& row)>;
    /// Gets some rows, and what to call for more; which is empty after the last.
    template <class Some>
    using Sink = std::function<void(Some, EventLoop::Callback more)>;

    void list(const bus::Call& call, std::shared_ptr<Lister> lister, RowWriter write,
              Sink<std::string> sink);
    /// For a caller who may see all of it.
    void show(const bus::Call& call, Shown shown, RowWriter write, Sink<std::string> sink);
    void query_history(const bus::Call& call, HistoryQuery query, Sink<const HistoryPage&> sink);

    /// Runs other work of the history's thread in the caller's turn.
    void in_history_turn(const bus::Call& call, FairQueue::Work work);

private:
    struct Rows {
        bus::Call call;
        std::shared_ptr<Lister> lister;
        RowWriter write;
        Sink<std::string> sink;
        /// To other users' jobs. polkit is asked only once there is one.
        std::optional<Access> access = {};
    };
    struct Part {
        std::string text;
        /// Those that follow the text, from the first that needs polkit or a look at a cgroup.
        std::vector<Shown> unwritten;
    };
    void pick_in_turn(const std::shared_ptr<Rows>& rows);
    void pick_rows(const std::shared_ptr<Rows>& rows);
    void write_rows(const std::shared_ptr<Rows>& rows, const std::shared_ptr<Part>& part,
                    FairQueue::Turn turn);
    void hand_over(const std::shared_ptr<Rows>& rows, std::string text);
    void read_page(const bus::Call& call, HistoryQuery query, std::optional<uid_t> owner,
                   const Sink<const HistoryPage&>& sink);

    Node& node_;
    FairQueue history_turns_{2, 2048};
    FairQueue pick_turns_{1, 256};
    Watch picking_;
    FairQueue row_turns_{1, 256};
    Worker writer_;
};

/// Attempts the work in the caller's turn. Throws if they have too much waiting.
void in_turn(FairQueue& queue, const bus::Call& call, FairQueue::Work work);

/// Answers the call with the failure of work on another thread, if there was one; else runs `then`.
void complete(const bus::Call& call, const std::exception_ptr& failure,
              const std::function<void()>& then);

} // namespace corral
