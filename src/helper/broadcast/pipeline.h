// Works on a transfer's frames on several threads, and gives them back in order.
#pragma once

#include "base/duration.h"
#include "base/fd.h"
#include "helper/broadcast/frame.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace corral::broadcast {

/// Those that this process may run on; at least 2.
size_t usable_cpus();

/// One thread may push while another takes.
class Pipeline {
public:
    /// Changes the frame in place, with the codec state of the thread that runs it.
    using Work = std::function<void(Frame&, Coder&)>;

    /// Thrown by push() once close() has been called.
    struct Closed {};

    /// Where frames are held up.
    enum class Bottleneck { Input, Work, Output };

    Pipeline();
    ~Pipeline();

    /// Waits while full(). Without work, the frame only keeps its place in the order.
    void push(Frame frame, Work work = {});
    /// The oldest frame, if its work is done. Throws what its work threw.
    std::optional<Frame> take();
    void close();

    bool full() const;
    Bottleneck bottleneck() const;
    /// Stored bytes taken, a second.
    double output_rate() const;
    /// Readable when take() may have something.
    int ready_fd() const { return ready_.get(); }

private:
    struct Slot {
        Frame frame;
        Work work;
        size_t weight = 0;
        bool done = false;
        std::exception_ptr failure = nullptr;
    };
    bool is_full() const;
    void serve();

    const size_t most_threads_;
    Fd ready_;
    mutable std::mutex mutex_;
    std::condition_variable has_work_;
    std::condition_variable has_room_;
    std::deque<Slot> slots_;
    std::deque<Slot*> waiting_;
    size_t weight_ = 0;
    size_t taken_ = 0;
    Usec first_take_{};
    size_t idle_threads_ = 0;
    bool closed_ = false;
    std::vector<std::thread> threads_;
};

} // namespace corral::broadcast
