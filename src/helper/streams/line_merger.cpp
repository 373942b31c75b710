#include "helper/streams/line_merger.h"

#include <algorithm>

namespace corral {
namespace {

/// What stdio collects before it writes to a pipe. Other languages collect more.
constexpr size_t stdio_block = 4096;
/// The first tick can come at once, so it takes two to be sure of a pause.
constexpr int ticks_to_show = 2;
/// How long the others wait for an open line that makes no headway.
constexpr Usec patience_on_terminal = 1s;
constexpr Usec patience_elsewhere = 5s;

} // namespace

size_t LineMerger::add_writer(int rank) {
    writers_.push_back({rank});
    return writers_.size() - 1;
}

/// A full buffer is written wherever it happens to end, and the rest of that line can take hours.
/// On a terminal a hidden prompt is the greater harm, so only stdio's exact blocks count.
bool LineMerger::looks_deliberate(size_t size_of_read) const {
    return sink_.is_terminal() ? size_of_read % stdio_block != 0 : size_of_read < stdio_block;
}

void LineMerger::add(size_t number, std::string_view data) {
    Writer& writer = writers_[number];
    if (writers_.size() == 1) {
        open_ = data.ends_with('\n') ? std::nullopt : std::optional(number);
        return sink_.write(writer.rank, data);
    }
    writer.prompts = looks_deliberate(data.size());
    if (open_ == number)
        continue_open_line(data);
    if (const size_t first = data.find('\n') + 1; first > 0 && !open_ && !writer.held.empty()) {
        hold(writer, data.substr(0, first));
        pass_held(writer, writer.whole);
        data.remove_prefix(first);
    }
    if (const size_t whole = data.rfind('\n') + 1; whole > 0 && !open_) {
        writer.broken = false;
        sink_.write(writer.rank, data.substr(0, whole));
        data.remove_prefix(whole);
    }
    hold(writer, data);
    make_room();
}

/// Takes from `data` what belongs to that line.
void LineMerger::continue_open_line(std::string_view& data) {
    Writer& writer = writers_[*open_];
    const size_t length = std::min(data.find('\n'), data.size() - 1) + 1;
    sink_.write(writer.rank, data.substr(0, length));
    if (data[length - 1] == '\n') {
        writer.broken = false;
        release();
    } else if (length >= stdio_block) {
        ticks_waited_ = 0; // A long line on its way, and not a progress bar.
    }
    data.remove_prefix(length);
}

void LineMerger::hold(Writer& writer, std::string_view data) {
    const size_t whole = data.rfind('\n') + 1;
    if (whole > 0) {
        writer.whole = writer.held.size() + whole;
        writer.broken = false;
    }
    if (whole > 0 || writer.held.empty())
        writer.ticks = 0;
    writer.held += data;
    held_ += data.size();
}

void LineMerger::pass_held(Writer& writer, size_t length) {
    if (length == 0)
        return;
    sink_.write(writer.rank, std::string_view(writer.held).substr(0, length));
    writer.held.erase(0, length);
    writer.held.shrink_to_fit();
    writer.whole = 0;
    held_ -= length;
}

void LineMerger::open(Writer& writer) {
    pass_held(writer, writer.held.size());
    if (!writer.closed)
        open_ = static_cast<size_t>(&writer - writers_.data());
}

void LineMerger::release() {
    open_.reset();
    ticks_waited_ = 0;
    for (Writer& writer : writers_)
        pass_held(writer, writer.whole);
}

void LineMerger::make_room() {
    while (!open_ && held_ >= most_held)
        open(*std::ranges::max_element(writers_, {},
                                       [](const Writer& writer) { return writer.held.size(); }));
}

/// Unless it gains a newline, its unfinished line waits for finish(), so that it does not run into
/// the next task's line.
void LineMerger::close(size_t number) {
    Writer& writer = writers_[number];
    if (sink_.needs_line_ends() && (open_ == number || writer.held.size() > writer.whole))
        add(number, "\n");
    writer.closed = true;
    writer.prompts = false;
    if (open_ == number)
        release();
    make_room();
}

bool LineMerger::tick() {
    if (open_)
        return tick_open_line();
    bool pending = false;
    for (Writer& writer : writers_) {
        if (!writer.prompts || writer.held.empty())
            continue;
        pending = true;
        if (++writer.ticks >= ticks_to_show && !open_)
            open(writer);
    }
    return pending;
}

bool LineMerger::tick_open_line() {
    const bool watched = sink_.is_terminal();
    const auto waits = [watched](const Writer& writer) {
        return writer.whole > 0 || (watched && writer.prompts && !writer.held.empty());
    };
    if (held_ < most_held && std::ranges::none_of(writers_, waits))
        return false;
    Writer& owner = writers_[*open_];
    if (owner.broken ||
        ++ticks_waited_ * tick_interval > (watched ? patience_on_terminal : patience_elsewhere)) {
        owner.broken = true;
        release();
        make_room();
    }
    return true;
}

void LineMerger::finish() {
    // The open line first, since its end lets the others go.
    while (open_)
        close(*open_);
    for (size_t number = 0; number < writers_.size(); ++number)
        close(number);
    for (Writer& writer : writers_)
        open(writer);
}

} // namespace corral
