#include "job/status.h"

#include <algorithm>

namespace corral {

template Value to_value(const Status&, Nulls);
template Status from_value(const Value&);

const RunningCommand* Progress::find_command(int index) const {
    const auto found = std::ranges::find(commands, index, &RunningCommand::index);
    return found == commands.end() ? nullptr : &*found;
}

Record Status::record_now() const {
    Record now = record;
    if (grant)
        now.take_grant(*grant);
    now.output_files = progress.output_files;
    now.start = progress.start;
    now.tally = progress.tally;
    if (progress.start) {
        const Usec time = monotonic_now();
        now.elapsed = progress.stopwatch.elapsed(time);
        now.suspended = progress.stopwatch.suspended(time);
    }
    return now;
}

} // namespace corral
