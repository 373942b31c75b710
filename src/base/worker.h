// A thread that does blocking work in order, and hands the results back to an event loop.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace corral {

class Worker {
public:
    using Task = std::function<void()>;
    /// Gets the work's exception, or null.
    using Completion = std::function<void(std::exception_ptr)>;

    explicit Worker(EventLoop& loop);
    /// Waits for the work in hand, and drops the rest.
    ~Worker();

    /// `work` runs on the thread; `done` then runs on the loop. Both are destroyed on the loop.
    void post(Task work, Completion done);

private:
    struct Item {
        Task work;
        Completion done;
        std::exception_ptr failure;
    };
    void serve();
    void complete();

    EventLoop& loop_;
    Fd wake_loop_;
    Watch watch_;
    std::mutex mutex_;
    std::condition_variable wake_thread_;
    std::deque<std::unique_ptr<Item>> waiting_;
    std::deque<std::unique_ptr<Item>> finished_;
    bool stopping_ = false;
    std::thread thread_;
};

} // namespace corral
