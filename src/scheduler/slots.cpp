#include "scheduler/slots.h"

namespace corral {

std::optional<SlotGrants> SlotGrants::divide(const Topology& topology, const Grant& job,
                                             const Grant& step) {
    const auto count = std::ssize(step.slots);
    CpuSet bound;
    for (const TaskBinding& slot : step.slots) {
        if (slot.cpus.empty() || slot.cpus.meets(bound) || !slot.cpus.within(job.held))
            return std::nullopt;
        bound = bound | slot.cpus;
    }
    const auto gpus_each = count == 0 ? 0 : std::ssize(step.gpus) / count;
    if (count == 0 || job.precedence != Precedence::Ordinary ||
        gpus_each * count != std::ssize(job.gpus))
        return std::nullopt;

    Grant blank;
    blank.partition = job.partition;
    blank.reservation = job.reservation;
    Grant rest = blank;
    rest.held = job.held - bound;
    rest.counted = job.counted;
    SlotGrants divided;
    auto gpu = step.gpus.begin();
    for (const TaskBinding& binding : step.slots) {
        Grant slot = blank;
        slot.cpus = slot.held = binding.cpus;
        // The threads that --threads-per-core leaves idle.
        for (size_t core = 0; core < topology.cores.size() && !rest.held.empty(); ++core)
            if (topology.cores[core].meets(binding.cpus))
                slot.held = slot.held | (topology.cores[core] & rest.held);
        rest.held = rest.held - slot.held;
        slot.charged_cpus = slot.held.count();
        slot.gpus.assign(gpu, gpu + gpus_each);
        slot.gpu_memory = job.gpu_memory;
        gpu += gpus_each;
        if (const Bytes memory = memory_of(job); memory > Bytes(0))
            slot.memory = Bytes(memory.count() / count);
        divided.slots.push_back(std::make_shared<Grant>(std::move(slot)));
    }
    rest.charged_cpus = rest.held.count();
    divided.rest = std::make_shared<Grant>(std::move(rest));
    return divided;
}

RunningSweep::RunningSweep(const Holding& whole, const SlotGrants& grants, const SlotUse& use)
    : rest(whole), wanted(use.wanted) {
    rest.grant = grants.rest;
    rest.yielding.reset();
    rest.can_requeue = false;
    Holding slot = rest;
    slot.is_slot = true;
    slot.memory_in_use = {};
    for (const int number : use.closed)
        closed.emplace(number, slot);
    for (int number = 0; const auto& grant : grants.slots) {
        const auto found = closed.find(number++);
        (found == closed.end() ? open.emplace_back(slot) : found->second).grant = grant;
    }
}

} // namespace corral
