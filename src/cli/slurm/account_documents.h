// What sacctmgr shows, in Slurm's JSON.
#pragma once

#include "cli/slurm/document.h"

namespace corral::cli::slurm {

struct Association {
    std::string user;
    std::string account;
    std::string qos;
    /// That of the entity which was asked for.
    std::string name;
    std::optional<Usec> most_time;
};

Value account_document(const Association& tie);
Value association_document(const Association& tie);
Value cluster_document(const Association& tie);
Value qos_document(const Association& tie);
Value user_document(const Association& tie);

} // namespace corral::cli::slurm
