#include "cli/admin/topology_view.h"

#include "base/fields.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/screen.h"
#include "cli/table.h"
#include "gpus/survey.h"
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

std::string draw_gpu(const Gpu& gpu, const Holders& holders) {
    const auto outside = holders.outside.find(gpu.name);
    const std::string use = holders.of_gpu.contains(gpu.name) ? "job " + holders.of_gpu.at(gpu.name)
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

Holders::Holders(const Value& node) : reserved(CpuSet::parse(node["reserved_cpus"].string())) {
    for (const Value& holder : node["holders"].array()) {
        const std::string& id = holder["id"].string();
        const CpuSet held = CpuSet::parse(holder["cpus"].string());
        taken = taken | held;
        memory =
            memory + from_value<std::optional<Bytes>>(holder["memory_bytes"]).value_or(Bytes(0));
        for (const int cpu : held.members())
            of_cpu[cpu] = id;
        for (const Value& gpu : holder["gpus"].array())
            of_gpu[gpu.string()] = id;
    }
    if (!node["gpu_outsiders"].is_null())
        for (const GpuOutsider& each : from_value<std::vector<GpuOutsider>>(node["gpu_outsiders"]))
            outside.try_emplace(each.gpu, format("in use outside any job, by process {} of {}",
                                                 each.pid, user_name(each.uid)));
}

std::string draw_topology(const Value& node) {
    const auto topology = from_value<Topology>(node["topology"]);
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
    for (const char* list : {"gpus", "withheld_gpus"})
        for (const Gpu& gpu :
             from_value<std::vector<Gpu>>(node[list].is_null() ? Value::Array() : node[list]))
            text += draw_gpu(gpu, holders);
    return text + "Each core is [CPU:JOB ...]; - is free, and sys is kept for the system.\n";
}

} // namespace corral::cli
