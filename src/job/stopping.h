// The endings of a job or step that later decisions, or Slurm's states, go by.
#pragma once

#include "job/record.h"

namespace corral {

inline constexpr const char* at_shutdown = "the node was shut down or rebooted";
inline constexpr const char* node_went_down = "the node went down while it ran";
inline constexpr const char* missed_deadline = "it could no longer end by its deadline";

inline Cause stopped_by_systemd() {
    return {State::Cancelled, "its unit was stopped", "systemd"};
}

inline bool was_stopped_by_systemd(const Record& record) {
    return record.state == State::Cancelled && record.cancelled_by == stopped_by_systemd().by;
}

inline bool ended_with_the_node(const Record& record) {
    return record.reason == at_shutdown || record.reason == node_went_down;
}

} // namespace corral
