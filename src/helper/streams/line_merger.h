// Decides when the output of each of several tasks goes to the destination that they share, so that
// their lines do not mix. It reads nothing and has no clock. docs/internals/tasks.md has the rules.
//
// An unfinished line is held back. If it looks like a prompt, or there is no room to hold it, it is
// "opened": it is written as it comes, and the other tasks' lines wait for its end.
#pragma once

#include "base/duration.h"
#include "helper/streams/sink.h"

#include <vector>

namespace corral {

class LineMerger {
public:
    static constexpr Usec tick_interval = 40ms;
    /// For all writers together. One more add() can go beyond it.
    static constexpr size_t most_held = 4 << 20;

    explicit LineMerger(Sink& sink) : sink_(sink) {}

    /// Gives the writer's number. All are added before any writes.
    size_t add_writer(int rank);

    /// False while the writer must be held back.
    bool accepts(size_t writer) const { return held_ < most_held || open_ == writer; }
    /// What one read from its pipe gave.
    void add(size_t writer, std::string_view data);
    void close(size_t writer);
    /// Call it each `tick_interval` after an add() or close(), until it gives false.
    bool tick();
    /// Closes every writer, and writes all that is held.
    void finish();

private:
    struct Writer {
        int rank;
        std::string held = {};
        size_t whole = 0; ///< How much of `held` is finished lines.
        int ticks = 0;    ///< The age of its unfinished line.
        /// Whether that line was left unfinished on purpose, and has more to come.
        bool prompts = false;
        bool closed = false;
        /// The others have waited for this line in vain, and will not wait for it again.
        bool broken = false;
    };

    bool looks_deliberate(size_t size_of_read) const;
    void continue_open_line(std::string_view& data);
    void hold(Writer& writer, std::string_view data);
    void pass_held(Writer& writer, size_t length);
    void open(Writer& writer);
    void release();
    void make_room();
    bool tick_open_line();

    Sink& sink_;
    std::vector<Writer> writers_;
    size_t held_ = 0;
    std::optional<size_t> open_; ///< The writer whose line is open.
    int ticks_waited_ = 0;
};

} // namespace corral
