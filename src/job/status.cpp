#include "job/status.h"

namespace corral {

template Value to_value(const Status&);
template Status from_value(const Value&);

Record Status::record_now() const {
    Record now = record;
    if (grant)
        now.take_grant(*grant);
    now.output_files = progress.output_files;
    now.start = progress.start;
    if (progress.start) {
        const Usec time = monotonic_now();
        now.elapsed = progress.stopwatch.elapsed(time);
        now.suspended = progress.stopwatch.suspended(time);
    }
    return now;
}

} // namespace corral
