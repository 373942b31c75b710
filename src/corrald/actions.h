// corrald's polkit actions.
#pragma once

#include "bus/gate.h"
#include "corrald/node.h"

namespace corral::action {

inline const bus::Action manage_jobs{"org.corral.manage-jobs", "control another user's job"};
inline const bus::Action cancel_jobs{
    "org.corral.cancel-jobs", "cancel another user's job", {}, manage_jobs.id};
inline const bus::Action enter_jobs{
    "org.corral.enter-jobs", "run a step in another user's job", {}, manage_jobs.id};
inline const bus::Action change_limits{
    "org.corral.lift-limits", "change the limits of another user's job", {}, manage_jobs.id};
inline const bus::Action exceed_time{
    change_limits.id, "go beyond this node's MaxTimeSec=", {}, manage_jobs.id};
inline const bus::Action manage_node{"org.corral.manage-node", "manage this node"};
inline const bus::Action reserve{"org.corral.reserve", "book this node's resources"};
inline const bus::Action read_all{"org.corral.read-all", "read another user's job"};

/// With the details that rules decide by.
bus::Action run(uid_t uid, const Demand& demand, Node& node);

} // namespace corral::action
