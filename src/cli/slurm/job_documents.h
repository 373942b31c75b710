// Jobs and steps in Slurm's JSON: as its controller has them, and as its database does.
#pragma once

#include "cli/slurm/accounts.h"
#include "cli/slurm/document.h"

namespace corral::cli::slurm {

Value job_document(const Row& job, NodeClient& node);
Value step_document(const Row& step);

/// With the documents of its steps.
Value accounted_job_document(const Accounted& job, Value::Array steps);
Value accounted_step_document(const Row& step);

} // namespace corral::cli::slurm
