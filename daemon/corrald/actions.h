// corrald's polkit actions.
#pragma once

#include "bus/gate.h"

namespace corral::action {

inline const bus::Action manage_jobs{"org.corral.manage-jobs",
                                     "control or join another user's job"};
inline const bus::Action manage_node{"org.corral.manage-node", "manage this node"};
inline const bus::Action read_all{"org.corral.read-all", "read another user's job"};
inline const bus::Action exceed_time{"org.corral.manage-jobs", "go beyond this node's MaxTimeSec="};

/// With the details that the shipped rule decides by.
bus::Action run(uid_t uid);

} // namespace corral::action
