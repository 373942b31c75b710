// corral node.
#include "base/fields.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/admin/topology_view.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"
#include "cli/waiting.h"
#include "spool/slurm_outbox.h"

#include <poll.h>

#include <algorithm>

namespace corral::cli {
namespace {

std::string describe_node(const NodeReport& node) {
    const Topology& topology = node.topology;
    const Holders holders(node);
    const CpuSet usable = topology.cpus - holders.reserved;
    std::string text = printable(node.node) + "\n";
    text += labelled("State", name_of(node.state));
    text += labelled("Jobs", node.summary);
    text += labelled(
        "CPUs", format("{} of {} free{}", (usable - holders.taken).count(), usable.count(),
                       holders.reserved.empty()
                           ? ""
                           : format("; the system keeps CPU{} {}",
                                    holders.reserved.count() > 1 ? "s" : "", holders.reserved)));
    text += labelled("Memory", format("{} of {} not reserved", topology.memory() - holders.memory,
                                      topology.memory()));
    if (const size_t gpus = node.gpus.size(); gpus > 0)
        text += labelled(
            "GPUs",
            format("{} of {} free{}", gpus - holders.of_gpu.size(), gpus,
                   holders.shared.empty() ? "" : format(", and {} shared", holders.shared.size())));
    for (const LicenseReport& license : node.licenses)
        text += labelled("Licence", format("{} of {} {} free", license.total - license.used,
                                           license.total, license.name));
    for (const Reservation& each : node.reservations)
        text += labelled("Booked", format("{}, from {} until {} ({})", each.describe_amounts(),
                                          format_time(each.start, "%F %R"),
                                          format_time(each.end, "%F %R"), each.name));
    for (const auto& [gpu, use] : holders.outside)
        text += labelled("Warning", format("{} is {}", gpu, use));
    for (const NodeReport::Fault& fault : node.faults)
        text += labelled("Fault", format("{} ({})", fault.message,
                                         count_of(static_cast<size_t>(fault.count), "time")));
    return text;
}

/// Where the order also goes to Slurm. With `to_the_end`, it waits for as long as that takes.
void await_slurm(const Invocation& invocation, bool to_the_end) {
    const SlurmOutbox outbox{Paths(invocation.mode)};
    if (!invocation.host.empty() || !outbox.is_served())
        return;
    for (Usec deadline = monotonic_now() + 15s;;) {
        const Fd changes = outbox.watch();
        if (std::ranges::none_of(outbox.waiting(), [](const SlurmOutbox::Waiting& each) {
                return each.deed == SlurmDeed::Drain || each.deed == SlurmDeed::Resume;
            }))
            break;
        pollfd change{changes.get(), POLLIN, 0};
        const Usec left = std::clamp<Usec>(deadline - monotonic_now(), 0us, 1h);
        if (poll(&change, 1, static_cast<int>(left / 1ms)) > 0 || left == 1h)
            continue;
        const std::string trouble = outbox.trouble();
        complain(format("Slurm has yet to be told, and corral keeps trying ({})",
                        trouble.empty() ? "see \"corral doctor\"" : trouble));
        if (!to_the_end)
            return;
        deadline = Usec::max();
    }
    if (const std::string remark = outbox.remark(); !remark.empty())
        complain(remark);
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
        if (!at)
            await_slurm(invocation, wait);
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
        print_json(node.node_as_json());
    else
        print(verb.empty() ? describe_node(node.node()) : draw_topology(node.node()));
    if (verb == "undrain")
        await_slurm(invocation, false);
    if (const auto warning = verb == "reload" ? node.fault_of("a setting") : std::nullopt)
        complain(*warning);
    return 0;
}

} // namespace corral::cli
