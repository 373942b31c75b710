#include "jobs/labels.h"

#include "base/error_code.h"

namespace corral::jobs {

void take_labels(Demand& demand, const Labels& labels, const NodeConfig& config) {
    const bool qos_decides = labels.qos && config.find_partition(*labels.qos);
    demand.partition = qos_decides ? *labels.qos : labels.partition.value_or("");
    demand.counted = parse_licenses(labels.licenses.value_or(""));
}

void take_reservation(Demand& demand, const Reservation* named, uid_t uid, const Grant& smallest,
                      NodeFacts& node) {
    demand.reservation = 0;
    if (!named || smallest.precedence == Precedence::Scavenger)
        return;
    if (!named->is_for(uid, node.groups_of(uid)))
        fail(ErrorKind::LimitExceeded, ErrorCode::ReservationClosed,
             "the reservation {} is for other users (see \"corral reserve\")", named->name);
    const Pool pool(node.hardware(), node.config());
    const Holding job{uid, std::make_shared<Grant>(smallest), {}};
    for (const Amount& booked : named->amounts)
        if (pool.amount_held(job, booked.kind) > booked.count)
            fail(ErrorKind::LimitExceeded, ErrorCode::NeverFits, "the reservation {} has only {}",
                 named->name, describe(booked));
    demand.reservation = named->serial;
}

} // namespace corral::jobs
