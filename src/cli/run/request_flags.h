// The flags that ask for resources and set a step up, shared by run, alloc and map.
#pragma once

#include "cli/flags.h"
#include "job/request.h"

namespace corral::cli {

class RequestFlags {
public:
    /// What any job can ask for.
    void add_job_flags(Flags& flags);
    /// What concerns the tasks of one step.
    void add_step_flags(Flags& flags);

    /// After parsing: adds what the tasks inherit from this process.
    Request finish();

    Request request;
    /// With --immediate=SECONDS, how long it may be pending.
    std::optional<Usec> patience;

private:
    std::string directory_;
    std::string export_ = "ALL";
};

/// Makes it a step of that job, unless the id is empty.
void join_job(Request& request, const std::string& job);

} // namespace corral::cli
