#include "base/worker.h"

#include "base/error.h"

#include <sys/eventfd.h>

#include <csignal>

namespace corral {

Worker::Worker(EventLoop& loop)
    : loop_(loop),
      wake_loop_(check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd")),
      watch_(loop.on_io(wake_loop_.get(), EPOLLIN, [this] { complete(); })) {
    // The thread inherits this mask, and so never takes a signal that the loop is waiting for.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS})
        sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    thread_ = std::thread([this] { serve(); });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Worker::~Worker() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    wake_thread_.notify_one();
    thread_.join();
}

void Worker::post(Task work, Completion done) {
    {
        const std::lock_guard lock(mutex_);
        waiting_.push_back(std::make_unique<Item>(Item{std::move(work), std::move(done), nullptr}));
    }
    wake_thread_.notify_one();
}

void Worker::serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
        wake_thread_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
        if (stopping_)
            return;
        std::unique_ptr<Item> item = std::move(waiting_.front());
        waiting_.pop_front();
        lock.unlock();
        try {
            item->work();
        } catch (const std::exception&) {
            item->failure = std::current_exception();
        }
        lock.lock();
        finished_.push_back(std::move(item));
        eventfd_write(wake_loop_.get(), 1);
    }
}

void Worker::complete() {
    eventfd_t count = 0;
    eventfd_read(wake_loop_.get(), &count);
    std::deque<std::unique_ptr<Item>> finished;
    {
        const std::lock_guard lock(mutex_);
        finished.swap(finished_);
    }
    for (const auto& item : finished)
        loop_.guard([&] { item->done(item->failure); });
}

} // namespace corral
