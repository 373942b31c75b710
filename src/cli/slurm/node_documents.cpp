#include "cli/slurm/node_documents.h"

#include "base/text.h"
#include "cli/slurm/commands.h"
#include "job/slurm_words.h"

#include <sys/utsname.h>

namespace corral::cli::slurm {
namespace {

std::string gres_text(const NodeFacts& node, bool used) {
    return node.gpus == 0 ? "" : used ? node.gres_used() : NodeFacts::gres(node.gpus, node.shards);
}

/// In hundredths.
int64_t load_of(const NodeFacts& node) {
    return static_cast<int64_t>(node.load * 100);
}

} // namespace

Value node_document(const NodeFacts& node) {
    const NodeReport& report = node.report;
    utsname system{};
    uname(&system);
    return Tree()
        .set("name", node.name)
        .set("address", node.name)
        .set("hostname", node.name)
        .set("cluster_name", cluster_name)
        .set("version", slurm_version)
        .set("architecture", std::string(system.machine))
        .set("operating_system", format("{} {} {}", system.sysname, system.release, system.version))
        .list("state", node.state_flags())
        .set("reason", report.drain_reason.value_or(""))
        .set("reason_set_by_user", node.drainer().value_or(""))
        .moment("reason_changed_at", report.drained)
        .moment("boot_time", node.booted)
        .moment("slurmd_start_time", node.booted)
        .set("boards", 1)
        .set("sockets", node.sockets())
        .set("cores", node.cores_per_socket())
        .set("threads", node.threads_per_core())
        .set("cpus", report.topology.cpus.count())
        .set("effective_cpus", node.cpus)
        .set("specialized_cpus", report.reserved_cpus)
        .set("alloc_cpus", node.held_cpus)
        .set("alloc_idle_cpus", node.cpus - node.held_cpus)
        .set("cpu_load", load_of(node))
        .set("real_memory", whole_mebibytes(report.topology.memory()))
        .set("alloc_memory", whole_mebibytes(node.held_memory))
        .number("free_mem", whole_mebibytes(node.free_memory))
        .list("features", report.features)
        .list("active_features", report.features)
        .list("partitions", node.partition_names())
        .set("gres", gres_text(node, false))
        .set("gres_used", gres_text(node, true))
        .set("gres_drained", "N/A")
        .set("tres", node.resources())
        .set("tres_used", node.held_resources())
        .set("tres_weighted", static_cast<double>(node.held_cpus))
        .set("weight", 1)
        .list("next_state_after_reboot", {"INVALID"})
        .texts("burstbuffer_network_address comment extra gpu_spec instance_id instance_type "
               "mcs_label "
               "owner reservation")
        .zeros("cpu_binding port res_cores_per_gpu specialized_cores specialized_memory "
               "temporary_disk "
               "energy.average_watts energy.base_consumed_energy energy.consumed_energy "
               "energy.last_collected energy.previous_consumed_energy")
        .unset("energy.current_watts")
        .zero_numbers("last_busy resume_after")
        .objects("external_sensors power")
        .take();
}

Value partition_document(const NodeFacts& node, const PartitionReport& partition) {
    const auto memory = partition.default_memory_per_cpu;
    return Tree()
        .set("name", partition.name)
        .set("cluster", cluster_name)
        .list("partition.state", {"UP"})
        .set("nodes.configured", node.name)
        .set("nodes.total", 1)
        .set("cpus.total", node.cpus)
        .set("tres.configured", node.resources() + ",node=1")
        .number("defaults.time", whole_minutes(partition.default_time))
        .number("defaults.partition_memory_per_cpu",
                memory ? std::optional(whole_mebibytes(*memory)) : std::nullopt)
        .limit("maximums.time", whole_minutes(partition.max_time))
        .set("maximums.shares", 1)
        .set("maximums.oversubscribe.jobs", 1)
        .set("priority.job_factor", 1)
        .set("priority.tier", partition.priority)
        .set("groups.allowed", join(partition.allowed_groups, ","))
        .set("grace_time", partition.preemptible ? partition.grace / 1s : 0)
        .limit("maximums.cpus_per_node", partition.max_cpus)
        .texts("accounts.allowed accounts.deny alternate defaults.job node_sets "
               "nodes.allowed_allocation qos.allowed qos.assigned qos.deny tres.billing_weights")
        .zeros("cpus.task_binding defaults.memory_per_cpu maximums.memory_per_cpu "
               "minimums.nodes")
        .unlimited("maximums.cpus_per_socket maximums.nodes")
        .unset("defaults.partition_memory_per_node maximums.over_time_limit "
               "maximums.partition_memory_per_cpu maximums.partition_memory_per_node suspend_time "
               "timeouts.resume timeouts.suspend")
        .lists("maximums.oversubscribe.flags select_type")
        .take();
}

Value info_document(const NodeFacts& node, const PartitionReport& partition) {
    const NodeReport& report = node.report;
    const int all = report.topology.cpus.count();
    const int idle = node.is_drained() ? 0 : node.cpus - node.held_cpus;
    Tree tree;
    tree.list("node.state", node.state_flags())
        .list("nodes.nodes", {node.name})
        .set("nodes.allocated", node.has_jobs ? 1 : 0)
        .set("nodes.idle", !node.has_jobs && !node.is_drained() ? 1 : 0)
        .set("nodes.other", !node.has_jobs && node.is_drained() ? 1 : 0)
        .set("nodes.total", 1)
        .set("cpus.allocated", node.held_cpus)
        .set("cpus.idle", idle)
        .set("cpus.other", all - node.held_cpus - idle)
        .set("cpus.total", all)
        .set("memory.allocated", whole_mebibytes(node.held_memory))
        .set("features.total", join(report.features, ","))
        .set("features.active", join(report.features, ","))
        .set("gres.total", gres_text(node, false))
        .set("gres.used", gres_text(node, true))
        .set("reason.description", report.drain_reason.value_or(""))
        .set("reason.time", report.drained.value_or(0us) / 1s)
        .set("reason.user", node.drainer().value_or(""))
        .set("resource_spec.cpus", report.reserved_cpus)
        .set("partition", partition_document(node, partition));
    // Slurm gives the range over the nodes, of which there is one.
    for (const char* end : {"minimum", "maximum"}) {
        for (const auto& [name, figure] : std::initializer_list<std::pair<const char*, int64_t>>{
                 {"cpus", all},
                 {"cpus.load", load_of(node)},
                 {"sockets", node.sockets()},
                 {"cores", node.cores_per_socket()},
                 {"threads", node.threads_per_core()},
                 {"disk", 0},
                 {"memory", whole_mebibytes(report.topology.memory())},
                 {"weight", 1}})
            tree.set(format("{}.{}", name, end), figure);
        tree.number(format("memory.free.{}", end), whole_mebibytes(node.free_memory));
    }
    return tree.texts("cluster comment extra reservation")
        .zeros("port resource_spec.memory")
        .unlimited("cpus.per_node.max")
        .lists("nodes.addresses nodes.hostnames")
        .take();
}

Value license_document(const LicenseReport& license, int64_t reserved) {
    return Tree()
        .set("LicenseName", license.name)
        .set("Total", license.total)
        .set("Used", license.used)
        .set("Free", license.total - license.used)
        .set("Remote", false)
        .set("Reserved", reserved)
        .zeros("LastConsumed LastDeficit LastUpdate")
        .take();
}

} // namespace corral::cli::slurm
