// Mail that has yet to be sent, a file for each. A unit of its own writes each, as the job's owner.
#pragma once

#include "base/fair_queue.h"
#include "corrald/services.h"
#include "corrald/units/units.h"

namespace corral {

class Outbox {
public:
    explicit Outbox(const NodeServices& services);

    /// Sends what an earlier daemon left.
    void resume();
    void add(const units::Mail& mail);

private:
    void line_up(const units::Mail& mail, int64_t serial);
    void report(const Id& job, const Error* error) const;

    const NodeServices& services_;
    std::string folder_;
    FairQueue turns_;
    /// It names a mail's file and unit, so no daemon may use an earlier one's.
    int64_t serial_ = wall_now().count();
};

} // namespace corral
