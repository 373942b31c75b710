#include "helper/broadcast/pipeline.h"

#include "base/error.h"

#include <sched.h>
#include <sys/eventfd.h>

#include <algorithm>

namespace corral::broadcast {
namespace {

/// Content in flight. With the threads' codec state, this bounds a process's memory.
constexpr size_t most_weight = 10 << 20;

} // namespace

size_t usable_cpus() {
    cpu_set_t cpus;
    const int count =
        sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
    return static_cast<size_t>(std::max(count, 2));
}

Pipeline::Pipeline()
    : most_threads_(std::min<size_t>(usable_cpus(), 8)),
      ready_(check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd")) {}

Pipeline::~Pipeline() {
    close();
    for (std::thread& thread : threads_)
        thread.join();
}

void Pipeline::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    has_work_.notify_all();
    has_room_.notify_all();
}

bool Pipeline::is_full() const {
    return slots_.size() >= 2 * most_threads_ + 2 || (slots_.size() >= 2 && weight_ >= most_weight);
}

bool Pipeline::full() const {
    const std::lock_guard lock(mutex_);
    return is_full();
}

Pipeline::Bottleneck Pipeline::bottleneck() const {
    const std::lock_guard lock(mutex_);
    const auto done = static_cast<size_t>(
        std::count_if(slots_.begin(), slots_.end(), [](const Slot& slot) { return slot.done; }));
    if (!is_full())
        return Bottleneck::Input;
    return 2 * done >= slots_.size() ? Bottleneck::Output : Bottleneck::Work;
}

double Pipeline::output_rate() const {
    const std::lock_guard lock(mutex_);
    // Never over a shorter time, in which buffers would pass for the link.
    const std::chrono::duration<double> time = std::max<Usec>(monotonic_now() - first_take_, 100ms);
    return static_cast<double>(taken_) / time.count();
}

void Pipeline::push(Frame frame, Work work) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return closed_ || !is_full(); });
    if (closed_)
        throw Closed{};
    const size_t weight = std::max<size_t>(frame.content_size, frame.stored.size());
    weight_ += weight;
    Slot& slot = slots_.emplace_back(Slot{std::move(frame), std::move(work), weight});
    if (!slot.work) {
        slot.done = true;
        eventfd_write(ready_.get(), 1);
        return;
    }
    waiting_.push_back(&slot);
    if (waiting_.size() > idle_threads_ && threads_.size() < most_threads_)
        threads_.emplace_back([this] { serve(); });
    has_work_.notify_one();
}

std::optional<Frame> Pipeline::take() {
    const std::lock_guard lock(mutex_);
    if (slots_.empty() || !slots_.front().done) {
        eventfd_t count = 0;
        eventfd_read(ready_.get(), &count);
        return std::nullopt;
    }
    Slot slot = std::move(slots_.front());
    slots_.pop_front();
    weight_ -= slot.weight;
    if (std::exchange(taken_, taken_ + slot.frame.stored.size()) == 0)
        first_take_ = monotonic_now();
    has_room_.notify_one();
    if (slot.failure)
        std::rethrow_exception(slot.failure);
    return std::move(slot.frame);
}

void Pipeline::serve() {
    Coder coder;
    std::unique_lock lock(mutex_);
    for (;;) {
        ++idle_threads_;
        has_work_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
        --idle_threads_;
        if (closed_)
            return;
        Slot& slot = *waiting_.front();
        waiting_.pop_front();
        lock.unlock();
        try {
            slot.work(slot.frame, coder);
        } catch (...) {
            slot.failure = std::current_exception();
        }
        lock.lock();
        slot.done = true;
        eventfd_write(ready_.get(), 1);
    }
}

} // namespace corral::broadcast
