#include "cli/admin/topology_view.h"

#include "base/text.h"
#include "cli/describe.h"
#include "cli/screen.h"
#include "cli/table.h"
#include "topology/topology.h"

namespace corral::cli {
namespace {

std::string draw_cores(const Topology& topology, const CpuSet& area, const Holders& holders) {
    std::vector<std::string> cells;
    size_t width = 0;
    for (const CpuSet& core : topology.cores) {
        std::vector<std::string> threads;
        for (const int cpu : (core & area).members())
            threads.push_back(format("{}:{}", cpu,
                                     holders.of_cpu.contains(cpu) ? holders.of_cpu.at(cpu)
                                     : holders.reserved.has(cpu)  ? "sys"
                                                                  : "-"));
        if (!threads.empty())
            width = std::max(width, cells.emplace_back("[" + join(threads, " ") + "]").size());
    }
    std::string text;
    const size_t per_line = std::max<size_t>((screen_width().value_or(80) - 4) / (width + 1), 1);
    for (size_t i = 0; i < cells.size(); ++i) {
        const bool ends_line = (i + 1) % per_line == 0 || i + 1 == cells.size();
        text += (i % per_line == 0 ? "    " : "") +
                (ends_line ? cells[i] + "\n" : format("{:{}} ", cells[i], width));
    }
    return text;
}

std::string describe_holders(const Gpu& gpu, const Holders& holders) {
    std::vector<std::string> jobs;
    for (const Id& job : holders.of_gpu.at(gpu.name))
        jobs.push_back(job.text());
    const std::string text = (jobs.size() > 1 ? "jobs " : "job ") + join(jobs, ", ");
    const auto shared = holders.shared.find(gpu.name);
    return shared == holders.shared.end()
               ? text
               : format("{} of {} shared out to {}", shared->second, show(gpu.shareable), text);
}

std::string draw_gpu(const Gpu& gpu, const Holders& holders) {
    const auto outside = holders.outside.find(gpu.name);
    const std::string use = holders.of_gpu.contains(gpu.name) ? describe_holders(gpu, holders)
                            : gpu.withheld ? "not for jobs, since " + *gpu.withheld
                                           : "free";
    std::vector<std::string> facts{gpu.model.value_or(""), gpu.memory ? gpu.memory->text() : "",
                                   gpu.pci_address, gpu.uuid.value_or("")};
    std::erase(facts, "");
    return paragraph("GPU ",
                     format("{}{}: {}{}", gpu.name,
                            gpu.near_cpus.empty() ? "" : format(", near CPUs {}", gpu.near_cpus),
                            use,
                            outside == holders.outside.end() ? "" : ", but " + outside->second),
                     4) +
           (facts.empty() ? "" : paragraph("    ", join(facts, ", "), 4));
}

} // namespace

Holders::Holders(const NodeReport& node) : reserved(node.reserved_cpus) {
    for (const NodeReport::Holder& holder : node.holders) {
        taken = taken | holder.cpus;
        memory = memory + holder.memory.value_or(Bytes(0));
        for (const int cpu : holder.cpus.members())
            of_cpu[cpu] = holder.id.text();
        for (const std::string& gpu : holder.gpus) {
            of_gpu[gpu].insert(holder.id);
            if (holder.gpu_memory)
                shared[gpu] = shared[gpu] + *holder.gpu_memory;
        }
    }
    for (const GpuOutsider& each : node.gpu_outsiders)
        outside.try_emplace(each.gpu, format("in use outside any job, by process {} of {}",
                                             each.pid, user_name(each.uid)));
}

std::string draw_topology(const NodeReport& node) {
    const Topology& topology = node.topology;
    const Holders holders(node);
    std::string text;
    for (size_t i = 0; i < topology.packages.size(); ++i) {
        text += format("Socket {}\n", i);
        for (const NumaNode& numa : topology.numa_nodes)
            if (numa.cpus.meets(topology.packages[i]))
                text += format("  NUMA node {}, {}\n", numa.number, numa.memory) +
                        draw_cores(topology, numa.cpus & topology.packages[i], holders);
        CpuSet rest = topology.packages[i];
        for (const NumaNode& numa : topology.numa_nodes)
            rest = rest - numa.cpus;
        if (!rest.empty())
            text += "  In no NUMA node\n" + draw_cores(topology, rest, holders);
    }
    for (const NumaNode& numa : topology.numa_nodes)
        if (numa.cpus.empty())
            text += format("NUMA node {}, {}, no CPUs\n", numa.number, numa.memory);
    for (const auto* list : {&node.gpus, &node.withheld_gpus})
        for (const Gpu& gpu : *list)
            text += draw_gpu(gpu, holders);
    return text + "Each core is [CPU:JOB ...]; - is free, and sys is kept for the system.\n";
}

} // namespace corral::cli
