// What a job's partition, QOS, licences and reservation mean for its demand.
#pragma once

#include "job/reservation.h"
#include "jobs/node_facts.h"

namespace corral::jobs {

/// All but the reservation. A QOS that has limits of its own stands for the partition.
void take_labels(Demand& demand, const Labels& labels, const NodeConfig& config);

/// A name that no reservation has is only a label. Throws if the user may not use it, or if the
/// job, which would get `smallest`, is larger than it.
void take_reservation(Demand& demand, const Reservation* named, uid_t uid, const Grant& smallest,
                      NodeFacts& node);

} // namespace corral::jobs
