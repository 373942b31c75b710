// Counts how a sweep's commands ended, and says so.
#pragma once

#include "protocol/sweep.h"

#include <map>

namespace corral::sweep {

class Outcomes {
public:
    void add(const Result& result, const std::string& command);
    void add_skipped() { ++skipped_; }

    /// "120 commands: 118 completed, 2 failed".
    std::string summary() const;
    /// A line for each of the first few that did not complete.
    const std::vector<std::string>& failures() const { return failures_; }
    /// The highest of the commands'.
    int exit_status() const { return exit_status_; }

private:
    std::map<State, int64_t> counts_;
    int64_t skipped_ = 0;
    std::vector<std::string> failures_;
    int exit_status_ = 0;
};

} // namespace corral::sweep
