// corral node.
#include "base/fields.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "cli/waiting.h"

#include <algorithm>
#include <map>

namespace corral::cli {
namespace {

/// Who holds each CPU and GPU.
struct Holders {
    explicit Holders(const Value& node) : reserved(CpuSet::parse(node["reserved_cpus"].string())) {
        for (const Value& holder : node["holders"].array()) {
            const std::string& id = holder["id"].string();
            const CpuSet held = CpuSet::parse(holder["cpus"].string());
            taken = taken | held;
            memory = memory +
                     from_value<std::optional<Bytes>>(holder["memory_bytes"]).value_or(Bytes(0));
            for (const int cpu : held.members())
                of_cpu[cpu] = id;
            for (const Value& gpu : holder["gpus"].array())
                of_gpu[gpu.string()] = id;
        }
    }

    CpuSet reserved;
    CpuSet taken;
    Bytes memory;
    std::map<int, std::string> of_cpu;
    std::map<std::string, std::string> of_gpu;
};

std::string describe_node(const Value& node) {
    const auto topology = from_value<Topology>(node["topology"]);
    const Holders holders(node);
    const CpuSet usable = topology.cpus - holders.reserved;
    std::string text = printable(node["node"].string()) + "\n";
    text += labelled("State", node["state"].string());
    text += labelled("Jobs", node["summary"].string());
    text += labelled(
        "CPUs", format("{} of {} free{}", (usable - holders.taken).count(), usable.count(),
                       holders.reserved.empty()
                           ? ""
                           : format("; the system keeps CPU{} {}",
                                    holders.reserved.count() > 1 ? "s" : "", holders.reserved)));
    text += labelled("Memory", format("{} of {} not reserved", topology.memory() - holders.memory,
                                      topology.memory()));
    if (const size_t gpus = node["gpus"].array().size(); gpus > 0)
        text += labelled("GPUs", format("{} of {} free", gpus - holders.of_gpu.size(), gpus));
    for (const Value& fault : node["faults"].array())
        text += labelled("Fault",
                         format("{} ({})", fault["message"].string(),
                                count_of(static_cast<size_t>(fault["count"].integer()), "time")));
    return text;
}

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
    }
    for (const NumaNode& numa : topology.numa_nodes)
        if (numa.cpus.empty())
            text += format("NUMA node {}, {}, no CPUs\n", numa.number, numa.memory);
    for (const Gpu& gpu : from_value<std::vector<Gpu>>(node["gpus"]))
        text += format("GPU {}{}: {}\n", gpu.name,
                       gpu.near_cpus.empty() ? "" : format(", near CPUs {}", gpu.near_cpus),
                       holders.of_gpu.contains(gpu.name) ? "job " + holders.of_gpu.at(gpu.name)
                                                         : "free");
    return text + "Each core is [CPU:JOB ...]; - is free, and sys is kept for the system.\n";
}

} // namespace

int node_command(Invocation& invocation) {
    Flags flags("corral node [OPTIONS] [drain REASON | undrain | topology | reload]",
                "Shows or changes the state of the node.");
    bool json = false;
    bool wait = false;
    flags.flag("--wait", "With drain: return once no job is running", wait);
    std::optional<Usec> at;
    flags.option("--at", "WHEN",
                 "With drain: begin then; until then, start only jobs that end in time",
                 [&](const std::string& text) { at = parse_future_moment(text, wall_now()); });
    flags.flag("--json", "Print JSON", json);
    invocation.add_global_flags(flags);
    flags.examples("corral node topology\ncorral node drain --wait kernel update && reboot");
    std::vector<std::string> words = flags.parse(invocation.arguments);
    const std::string verb = words.empty() ? "" : words[0];
    words.erase(words.begin(), words.begin() + (words.empty() ? 0 : 1));

    NodeClient node(invocation);
    if (verb == "drain") {
        if (at && wait)
            fail_invalid("--wait does not go with --at");
        node.call(at ? "PlanDrain" : "Drain", [&](bus::Message& request) {
            if (at)
                request.append("t", static_cast<uint64_t>(std::max(*at, 0us).count()));
            request.append("s", printable(join(words, " ")).c_str());
        });
        if (wait)
            await_idle(invocation);
        return 0;
    }
    refuse_arguments(words, "node");
    if (verb == "undrain" || verb == "reload")
        node.call(verb == "reload" ? "Reload" : "Undrain");
    else if (!verb.empty() && verb != "topology")
        fail_invalid("\"{}\" is not one of drain, undrain, topology, reload", verb);
    else if (json)
        print_json(node.node());
    else
        print(verb.empty() ? describe_node(node.node()) : draw_topology(node.node()));
    if (const auto warning = verb == "reload" ? node.fault_of("a setting") : std::nullopt)
        complain(*warning);
    return 0;
}

} // namespace corral::cli
