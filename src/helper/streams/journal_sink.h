// Sends a task's output to the journal, and loses none of it.
#pragma once

#include "base/fd.h"
#include "helper/streams/journal_pace.h"
#include "helper/streams/sink.h"
#include "job/id.h"

namespace corral {

/// A step's way into the journal. Unlike a JournalEntry, it waits for journald without limit.
class StepJournal {
public:
    explicit StepJournal(const Id& step);

    /// An entry for each line while the rate limit allows it, and then for many lines at a time.
    /// Text that does not end in a newline is marked as continued in the next entry.
    void send(int rank, bool is_stderr, std::string_view text);
    /// Returns when journald has taken in every entry, so that "corral logs" will find them.
    void settle() const;

private:
    void send_entry(std::string fields, std::string_view lines);
    void send_datagram(std::string_view content) const;

    Fd socket_;
    std::string step_fields_;
    JournalPace pace_{JournalLimit::read()};
};

/// One stream of one rank.
class JournalSink : public Sink {
public:
    JournalSink(StepJournal& journal, bool is_stderr) : journal_(journal), is_stderr_(is_stderr) {}

    void write(int rank, std::string_view text) override;
    void remark(std::string_view text) override;
    void finish() override { journal_.settle(); }
    bool needs_line_ends() const override { return true; }

private:
    StepJournal& journal_;
    bool is_stderr_;
    std::string unsent_;
};

} // namespace corral
