// The bus objects of jobs and steps.
#pragma once

#include "job_calls.h"

namespace corral {

inline constexpr const char* manager_path = "/org/corral/Node1";

std::string object_path(const Id& id);

class JobObject {
public:
    /// Announces a Job or a Step, as the id says. Destroying it withdraws it.
    static std::unique_ptr<JobObject> publish(bus::Service& service, bus::Gate& gate,
                                              JobCalls& calls, const Status& status);
    virtual ~JobObject() = default;

    /// False if its state was that already.
    virtual bool update(const Status& status) = 0;
};

} // namespace corral
