// Where relayed output goes: a descriptor, with each line labelled, or the journal.
#pragma once

#include "job/id.h"

#include <string>

namespace corral {

/// Takes whole lines from several ranks, and the start of any line that was too long to wait for.
class LineSink {
public:
    virtual ~LineSink() = default;
    virtual void write(int rank, std::string_view text) = 0;
};

/// Puts "RANK: " before each line, as srun does.
class LabelledSink : public LineSink {
public:
    LabelledSink(int fd, int ntasks) : fd_(fd), width_(std::to_string(ntasks - 1).size()) {}
    void write(int rank, std::string_view text) override;

private:
    int fd_;
    size_t width_;
    std::optional<int> mid_line_; ///< The rank whose line is open.
    std::string buffer_;
    bool widened_ = false;
};

class JournalSink : public LineSink {
public:
    JournalSink(Id step, bool is_stderr) : step_(step), is_stderr_(is_stderr) {}
    void write(int rank, std::string_view text) override;

private:
    Id step_;
    bool is_stderr_;
};

/// Holds back one rank's unfinished line, so that lines of different ranks do not mix.
class LineBuffer {
public:
    static constexpr size_t longest_held = 1 << 20;

    LineBuffer(LineSink& sink, int rank) : sink_(sink), rank_(rank) {}

    void add(std::string_view data);
    /// An unfinished last line gains a newline.
    void finish();

private:
    LineSink& sink_;
    int rank_;
    std::string held_;
    bool mid_line_ = false;
};

} // namespace corral
