#include "topology/binding.h"

#include "base/error.h"

#include <algorithm>
#include <deque>

namespace corral {
namespace {

/// Deals CPUs out to ranks: each once, and then, if the step is overcommitted, over again.
class Dealer {
public:
    Dealer(const Topology& topology, const CpuSet& cpus, Distribution distribution)
        : cyclic_(distribution == Distribution::Cyclic) {
        for (const CpuSet& package : topology.packages)
            if (const std::vector<int> order = topology.in_order(package & cpus); !order.empty())
                all_.emplace_back(order.begin(), order.end());
        if (all_.empty())
            fail(ErrorKind::Failed, "none of the CPUs {} is online", cpus);
        left_ = all_;
    }

    CpuSet deal(size_t count) {
        // A cyclic rank stays on one socket for as long as any socket has room for it.
        for (size_t tried = 0; cyclic_ && tried < left_.size() && left_[at_].size() < count;
             ++tried)
            advance();
        CpuSet hand;
        for (; count > 0; --count) {
            if (std::all_of(left_.begin(), left_.end(),
                            [](const auto& left) { return left.empty(); })) {
                left_ = all_;
                at_ = 0;
            }
            while (left_[at_].empty())
                advance();
            hand.add(left_[at_].front());
            left_[at_].pop_front();
        }
        if (cyclic_)
            advance();
        return hand;
    }

private:
    void advance() { at_ = (at_ + 1) % left_.size(); }

    bool cyclic_;
    std::vector<std::deque<int>> all_;
    std::vector<std::deque<int>> left_;
    size_t at_ = 0;
};

/// As srun: bind when the ranks divide the CPUs between them, and otherwise let them roam.
CpuBind::Kind resolve_kind(const CpuSet& cpus, const BindingRequest& request) {
    if (request.cpu_bind.kind != CpuBind::Kind::Automatic)
        return request.cpu_bind.kind;
    const int wanted = request.ntasks * request.cpus_per_task.value_or(1);
    const bool divides = request.cpus_per_task ? wanted <= cpus.count() : wanted == cpus.count();
    return divides ? CpuBind::Kind::Threads : CpuBind::Kind::None;
}

CpuSet memory_for(const Topology& topology, const MemBind& bind, size_t rank, const CpuSet& cpus) {
    CpuSet with_memory;
    CpuSet local;
    for (const NumaNode& node : topology.numa_nodes) {
        if (node.memory > Bytes(0))
            with_memory.add(node.number);
        if (node.cpus.meets(cpus))
            local.add(node.number);
    }
    if (bind.kind != MemBind::Kind::List)
        return bind.kind == MemBind::Kind::Local ? local & with_memory : CpuSet();
    const CpuSet& listed = bind.list[rank % bind.list.size()];
    if (!listed.within(with_memory))
        fail_invalid("--mem-bind names NUMA node {}, but the nodes with memory are {}",
                     listed - with_memory, with_memory);
    return listed;
}

} // namespace

std::vector<TaskBinding> plan_binding(const Topology& topology, const CpuSet& cpus,
                                      const BindingRequest& request) {
    using Kind = CpuBind::Kind;
    if (const CpuSet outside = request.cpu_bind.listed(request.ntasks) - cpus; !outside.empty())
        fail_invalid("--cpu-bind names CPU {}, but the step has only {}", outside, cpus);

    const Kind kind = resolve_kind(cpus, request);
    const std::vector<CpuSet> groups = kind == Kind::Cores     ? topology.cores
                                       : kind == Kind::Sockets ? topology.packages
                                       : kind == Kind::Ldoms   ? topology.numa_cpus()
                                                               : std::vector<CpuSet>();
    const auto per_task =
        static_cast<size_t>(std::min(request.cpus_per_task.value_or(1), cpus.count()));
    Dealer dealer(topology, cpus, request.distribution);
    std::vector<TaskBinding> plan(static_cast<size_t>(request.ntasks));
    for (size_t rank = 0; rank < plan.size(); ++rank) {
        if (kind == Kind::None)
            plan[rank].cpus = cpus;
        else if (kind == Kind::List)
            plan[rank].cpus = request.cpu_bind.list[rank % request.cpu_bind.list.size()];
        else
            plan[rank].cpus = widen(dealer.deal(per_task), groups) & cpus;
        plan[rank].numa_nodes = memory_for(topology, request.mem_bind, rank, plan[rank].cpus);
    }
    return plan;
}

} // namespace corral
