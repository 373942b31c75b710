// sinfo.
#include "base/hostlist.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/figures.h"
#include "cli/slurm/layout.h"
#include "cli/slurm/node_documents.h"
#include "cli/slurm/reservations.h"

#include <map>

namespace corral::cli::slurm {
namespace {

struct OfNode : PartitionReport {
    const NodeFacts* node;
};

using Part = const OfNode&;

std::string short_node_state(Part part) {
    static const std::map<std::string, std::string> short_names{
        {"mixed", "mix"}, {"allocated", "alloc"}, {"draining", "drng"}, {"drained", "drain"}};
    const std::string state = part.node->state();
    return short_names.contains(state) ? short_names.at(state) : state;
}

/// Allocated, idle, other and total.
std::string cpu_counts(Part part) {
    const NodeFacts& node = *part.node;
    const int free = node.is_drained() ? 0 : node.cpus - node.held_cpus;
    const int all = node.report.topology.cpus.count();
    return format("{}/{}/{}/{}", node.held_cpus, free, all - node.held_cpus - free, all);
}

std::string node_counts(Part part) {
    return part.node->has_jobs ? "1/0/0/1" : part.node->is_drained() ? "0/0/1/1" : "0/1/0/1";
}

std::string span_or(std::optional<Usec> span, const char* absent) {
    return span ? short_clock(*span) : absent;
}

std::string drain_reason(Part part) {
    return part.node->is_drained() ? part.node->report.drain_reason.value_or("") : "none";
}

std::string node_name(Part part) {
    return part.node->name;
}

std::string node_features(Part part) {
    return part.node->features();
}

// clang-format off
constexpr Column<OfNode> partition_fields[] = {
    {0, "AllocMem", "ALLOCMEM", [](Part part) { return std::to_string(whole_mebibytes(part.node->held_memory)); }},
    {'S', "AllocNodes", "ALLOCNODES", "all"},
    {'a', "Available", "AVAIL", "up"},
    {'V', "Cluster", "CLUSTER", "N/A"},
    {0, "Comment", "COMMENT", "(null)"},
    {'Y', "Cores", "CORES", [](Part part) { return std::to_string(part.node->cores_per_socket()); }},
    {'c', "CPUs", "CPUS", [](Part part) { return std::to_string(part.node->report.topology.cpus.count()); }},
    {'O', "CPUsLoad", "CPU_LOAD", [](Part part) { return format("{:.2f}", part.node->load); }},
    {'C', "CPUsState", "CPUS(A/I/O/T)", cpu_counts},
    {'L', "DefaultTime", "DEFAULTTIME", [](Part part) { return span_or(part.default_time, "n/a"); }},
    {'d', "Disk", "TMP_DISK", "0"},
    {0, "Extra", "EXTRA", "(null)"},
    {'f', "Features", "AVAIL_FEATURES", node_features},
    {'b', "features_act", "ACTIVE_FEATURES", node_features},
    {'e', "FreeMem", "FREE_MEM", [](Part part) { return std::to_string(whole_mebibytes(part.node->free_memory)); }},
    {'G', "Gres", "GRES", [](Part part) { return NodeFacts::gres(std::min(part.node->gpus, part.max_gpus.value_or(part.node->gpus)), part.node->shards); }},
    {0, "GresUsed", "GRES_USED", [](Part part) { return part.node->gpus > 0 ? part.node->gres_used() : "(null)"; }},
    {'g', "Groups", "GROUPS", [](Part part) { return part.allowed_groups.empty() ? "all" : join(part.allowed_groups, ","); }},
    {'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", [](Part part) { return part.max_cpus ? std::to_string(*part.max_cpus) : "UNLIMITED"; }},
    {'m', "Memory", "MEMORY", [](Part part) { return std::to_string(whole_mebibytes(part.node->report.topology.memory())); }},
    {'o', "NodeAddr", "NODE_ADDR", node_name},
    {'A', "NodeAI", "NODES(A/I)", [](Part part) { return node_counts(part).substr(0, 3); }},
    {'F', "NodeAIOT", "NODES(A/I/O/T)", node_counts},
    {'n', "NodeHost", "HOSTNAMES", node_name},
    {'N', "NodeList", "NODELIST", node_name},
    {'D', "Nodes", "NODES", "1"},
    {'h', "OverSubscribe", "OVERSUBSCRIBE", "NO"},
    {'P', "Partition", "PARTITION", [](Part part) { return part.name + (part.is_default ? "*" : ""); }},
    {'R', "PartitionName", "PARTITION", [](Part part) { return part.name; }},
    {'M', "PreemptMode", "PREEMPT_MODE", [](Part part) -> std::string { return part.preemptible ? "REQUEUE" : "OFF"; }},
    {'I', "PriorityJobFactor", "PRIO_JOB_FACTOR", "1"},
    {'p', "PriorityTier", "PRIO_TIER", [](Part part) { return std::to_string(part.priority); },
     [](Part part) -> int64_t { return part.priority; }},
    {'E', "Reason", "REASON", drain_reason},
    {'r', "Root", "ROOT", "no"},
    {'s', "Size", "JOB_SIZE", "1-infinite"},
    {'z', "SocketCoreThread", "S:C:T", [](Part part) {
         return format("{}:{}:{}", part.node->sockets(), part.node->cores_per_socket(), part.node->threads_per_core()); }},
    {'X', "Sockets", "SOCKETS", [](Part part) { return std::to_string(part.node->sockets()); }},
    {'t', "StateCompact", "STATE", short_node_state},
    {0, "StateComplete", "STATECOMPLETE", [](Part part) { return part.node->state(); }},
    {'T', "StateLong", "STATE", [](Part part) { return part.node->state(); }},
    {'Z', "Threads", "THREADS", [](Part part) { return std::to_string(part.node->threads_per_core()); }},
    {'l', "Time", "TIMELIMIT", [](Part part) { return span_or(part.max_time, "infinite"); }},
    {'H', "TimeStamp", "TIMESTAMP", [](Part part) { return date_or(part.node->report.drained, "Unknown"); }},
    {'u', "User", "USER", [](Part part) { return part.node->drainer().value_or("Unknown"); }},
    {'U', "UserLong", "USER", [](Part part) {
         return part.node->is_drained() ? format("{}({})", *part.node->drainer(), part.node->report.drained_by.value_or(0)) : "Unknown"; }},
    {'v', "Version", "VERSION", slurm_version},
    {'w', "Weight", "WEIGHT", "1"},
};
// clang-format on

/// The names are as wide as they need to be.
std::string usual_info_format(const Arguments& given, const NodeFacts& node) {
    size_t widest = 9;
    for (const PartitionReport& each : node.partitions(given.list("partition")))
        widest = std::max(widest, each.name.size() + 1);
    const bool in_full = given.has("long");
    if (given.has("list-reasons"))
        return in_full ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    if (given.has("Node"))
        return format("%{}N %.6D %.{}P {}", std::max<size_t>(node.name.size(), 9), widest,
                      in_full ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
    return format("%{}P %.5a %.10l {} %N", widest,
                  given.has("summarize") ? "%.16F"
                  : in_full              ? "%.10s %.4r %.8h %.10g %.6D %.11T"
                                         : "%.6D %.6t");
}

bool is_selected(const Arguments& given, Part part) {
    const NodeFacts& node = *part.node;
    const auto names_its_state = [&](const std::string& typed) {
        const std::string state = lowercase(typed);
        return state == "all" || state == node.state() || state == short_node_state(part) ||
               (state == "drain" && node.is_drained()) || (state == "alloc" && node.has_jobs);
    };
    return !given.has("dead") && (!given.has("list-reasons") || node.is_drained()) &&
           (!given.has("states") || std::ranges::any_of(given.list("states"), names_its_state)) &&
           (!given.has("nodes") ||
            std::ranges::count(expand_hostlist(*given.last("nodes")), node.name) > 0);
}

std::string info_screen(const Arguments& given, const NodeFacts& node) {
    if (given.has("reservation"))
        return reservation_screen(node, !given.has("noheader"));
    const Layout<OfNode> layout(
        partition_fields, chosen_format(given, usual_info_format(given, node)), given.list("sort"));
    std::vector<OfNode> partitions;
    for (const PartitionReport& each : node.partitions(given.list("partition")))
        if (is_selected(given, {each, &node}))
            partitions.push_back({each, &node});
    std::ranges::stable_sort(partitions, [&](const OfNode& one, const OfNode& other) {
        return sort_key::compare(layout.key_of(one), layout.key_of(other)) < 0;
    });
    std::string text = given.has("noheader") ? "" : layout.heading();
    std::string last;
    // Partitions that look alike share a line.
    for (const OfNode& partition : partitions)
        if (const std::string line = layout.line_of(partition);
            std::exchange(last, line) != line || given.has("Node"))
            text += line;
    return text;
}

int run_sinfo(Invocation& invocation, const Arguments& given) {
    show_repeatedly(given, [&](Printer& out) {
        const NodeFacts node(NodeClient(invocation).node());
        if (!asks_for_document(given))
            return out.add(info_screen(given, node));
        const bool reservations = given.has("reservation");
        Document document(given, reservations ? "reservations" : "sinfo", out);
        for (const PartitionReport& each : node.partitions(given.list("partition")))
            if (!reservations && is_selected(given, {each, &node}))
                document.add(info_document(node, each));
        for (const Reservation& each : node.report.reservations)
            if (reservations)
                document.add(reservation_document(node, each));
        document.finish();
    });
    return 0;
}

} // namespace

Command sinfo() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sinfo [OPTIONS]", "Shows the node and its partitions.", {
        {"all", 'a', Nothing, Ignored},
        {"clusters cluster", 'M', Value, Ignored},
        {"dead", 'd', Nothing, Works, "Only nodes that do not answer"},
        {"exact", 'e', Nothing, Ignored},
        {"federation", 0, Nothing, Ignored},
        {"format", 'o', Value, Works, "Fields by letter, like '%P %c'", "SINFO_FORMAT"},
        {"Format", 'O', Value, Works, "Fields by name, like Partition:10,CPUs"},
        {"future", 'F', Nothing, Ignored},
        {"hide", 0, Nothing, Ignored},
        {"iterate", 'i', Value, Works, "Show it again every so many seconds"},
        {"json", 0, MaybeValue, Works, "Print Slurm's JSON"},
        {"list-reasons", 'R', Nothing, Works, "Say why the node is drained"},
        {"local", 0, Nothing, Ignored},
        {"long", 'l', Nothing, Works, "Show more"},
        {"noconvert", 0, Nothing, Ignored},
        {"Node", 'N', Nothing, Works, "Start each line with the node"},
        {"nodes", 'n', Value, Works, "Only those nodes"},
        {"noheader", 'h', Nothing, Works, "Leave out the headings"},
        {"partition", 'p', Value, Works, "Only those partitions", "SINFO_PARTITION"},
        {"reservation", 'T', Nothing, Works, "List the reservations"},
        {"responding", 'r', Nothing, Ignored},
        {"sort", 'S', Value, Works, "The order, like -P", "SINFO_SORT"},
        {"states", 't', Value, Works, "Only nodes in those states"},
        {"summarize", 's', Nothing, Works, "Count nodes, in place of naming their state"},
        {"verbose", 'v', Nothing, Ignored},
        {"yaml", 0, MaybeValue, Works, "The same, as YAML"},
    }, run_sinfo};
    // clang-format on
}

} // namespace corral::cli::slurm
