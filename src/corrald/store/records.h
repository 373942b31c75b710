// What the core needs of the history: the records of runs, and a place for those that it writes.
#pragma once

#include "corrald/core.h"
#include "corrald/keepers/running_jobs.h"

#include <list>

namespace corral {

class Records {
public:
    /// `written` gets each record that no keeper wrote, whether or not the history took it.
    Records(const NodeServices& services, Core& core, const RunningJobs& running,
            UserDirectory& users, std::function<void(const Record&)> written)
        : services_(services), core_(core), running_(running), users_(users),
          written_(std::move(written)) {}

    /// At the start: tells the core of runs that its rows may know nothing of. It blocks.
    void report_runs();
    void find(const Id& job);
    void write(const jobs::WriteRecord& order);
    /// Calls back once these users have no record left to write, or after a moment.
    void when_written(std::set<uid_t> users, EventLoop::Callback then);

private:
    struct Waiter {
        std::set<uid_t> users;
        EventLoop::Callback then;
        Watch deadline;
    };

    void find_some();
    void write_some();
    void file(const std::vector<Id>& jobs);
    bool has_unwritten(const std::set<uid_t>& users) const;
    void release(std::list<Waiter>::iterator waiter);

    const NodeServices& services_;
    Core& core_;
    const RunningJobs& running_;
    UserDirectory& users_;
    std::function<void(const Record&)> written_;

    // Each has one batch under way at a time.
    std::set<Id> sought_;
    /// Those whose run has just ended, which go before the jobs that dependencies name.
    std::set<Id> urgent_;
    bool finding_ = false;
    Watch find_timer_;
    /// Users take turns. A line stays, even if it is empty, while its batch is under way.
    std::map<uid_t, std::deque<Id>> unwritten_;
    uid_t served_last_ = 0;
    bool writing_ = false;
    Watch write_timer_;
    std::list<Waiter> waiters_;
};

} // namespace corral
