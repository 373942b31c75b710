#include "topology/gpu_binding.h"

namespace corral {

std::vector<Gpu> GpuBind::of_rank(size_t rank, const CpuSet& cpus,
                                  const std::vector<Gpu>& step) const {
    const auto sees = [&](size_t place) {
        switch (kind) {
        case Kind::Closest:
            return step[place].near_cpus.meets(cpus);
        case Kind::PerTask:
            return (place + step.size() - rank * count % step.size()) % step.size() < count;
        case Kind::Single:
            return place == rank / count % step.size();
        case Kind::List:
            return list[rank % list.size()].meets({static_cast<int>(place)});
        default:
            return true;
        }
    };
    std::vector<Gpu> seen;
    for (size_t place = 0; place < step.size(); ++place)
        if (sees(place))
            seen.push_back(step[place]);
    return seen.empty() ? step : seen;
}

} // namespace corral
