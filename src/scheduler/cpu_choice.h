// Chooses the CPUs for a request, whether from the node or from a job.
#pragma once

#include "job/request.h"

namespace corral {

struct CpuChoice {
    CpuSet cpus;
    CpuSet held; ///< With --threads-per-core, the idle threads of its cores too.
};

/// `count` of the free CPUs, or the ones that --cpu-bind lists; `preferred` ones first.
/// `all` is what there is to choose from when nothing is taken.
std::optional<CpuChoice> choose_cpus(const Topology& topology, const Resources& asked, int count,
                                     const CpuSet& all, const CpuSet& free,
                                     const CpuSet& preferred);

/// The CPUs of the set that the request's tasks would run on.
CpuSet usable_threads(const Topology& topology, const Resources& asked, const CpuSet& set);

/// Throws, with advice, unless `all` can hold the request. `owner` is "the node" or "job 42".
void require_cpus(const Topology& topology, const Resources& asked, const CpuSet& all,
                  const std::string& owner);

/// The request's memory limit: 0 means `everything`, and --mem-per-cpu is multiplied out.
std::optional<Bytes> memory_asked(const Resources& asked, int cpus,
                                  std::optional<Bytes> everything);

} // namespace corral
