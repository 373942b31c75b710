// The ending of a job or step whose unit systemd stops, as at a shutdown.
#pragma once

#include "job/record.h"

namespace corral {

inline Cause stopped_by_systemd() {
    return {State::Cancelled, "its unit was stopped", "systemd"};
}

inline bool was_stopped_by_systemd(const Record& record) {
    return record.state == State::Cancelled && record.cancelled_by == stopped_by_systemd().by;
}

} // namespace corral
