#include "corrald/units/units.h"

#include "base/directory.h"
#include "base/enum_names.h"
#include "base/text.h"
#include "gpus/inventory.h"

#include <linux/capability.h>

namespace corral::units {
namespace {

/// What a slice has beyond its job's limits, for keepers and helpers.
constexpr Bytes memory_headroom = mebibyte * 64;
constexpr int pids_headroom = 256;

uint64_t amount(auto quantity) {
    return static_cast<uint64_t>(quantity.count());
}

systemd::Unit transient(std::string name, std::string description) {
    systemd::Unit unit{std::move(name), {}};
    unit.properties.text("Description", std::move(description))
        .text("CollectMode", "inactive-or-failed");
    return unit;
}

void allow_cpus(systemd::Properties& properties, const CpuSet& cpus) {
    std::string bitmap;
    for (const uint64_t word : cpus.words())
        for (unsigned shift = 0; shift < 64; shift += 8)
            bitmap += static_cast<char>(word >> shift);
    properties.bytes("AllowedCPUs", bitmap);
}

void allow_gpus(systemd::Properties& properties, const Hardware& hardware,
                const std::vector<Gpu>& granted) {
    const std::vector<Gpu> all = hardware.every_gpu();
    properties.allow_devices({}); // Empties the list; the next one adds to it.
    const bool denies = distinct(granted).size() < all.size();
    properties.text("DevicePolicy", denies ? "closed" : "auto");
    if (denies)
        properties.allow_devices(devices_allowed(all, granted, hardware.displays));
}

void limit(systemd::Properties& properties, const Grant& grant, const Hardware& hardware) {
    allow_cpus(properties, grant.cpus);
    // A job that reserves nothing gives way to those that do, and so does a scavenger.
    if (grant.held.empty() || grant.precedence == Precedence::Scavenger)
        properties.uint64("CPUWeight", 1);
    // Beyond MemoryHigh= the kernel all but stops a job, which so lives to see its limit raised.
    if (grant.memory_grows())
        properties.uint64("MemoryHigh", amount(*grant.memory + memory_headroom))
            .uint64("MemoryMax", amount(*grant.memory + memory_headroom) / 2 * 3);
    else if (grant.memory)
        properties.uint64("MemoryMax", amount(*grant.memory + memory_headroom));
    if (grant.memory || grant.swap)
        properties.uint64("MemorySwapMax", amount(grant.swap.value_or(Bytes(0))));
    if (grant.pids)
        properties.uint64("TasksMax", static_cast<uint64_t>(*grant.pids) + pids_headroom);
    if (!hardware.every_gpu().empty())
        allow_gpus(properties, hardware, grant.gpus);
}

systemd::Unit any_keeper(const std::string& name, const std::string& kept, const JobPolicy& policy,
                         Mode mode, Fd listener) {
    std::vector<std::string> command{internal_program("corral-keeper"), name};
    if (mode == Mode::Session)
        command.emplace_back("--session");
    systemd::Unit unit = transient(keeper_unit(name), "Keeper of corral " + kept);
    unit.properties.command("ExecStart", command);
    command.emplace_back("--clean-up");
    unit.properties.command("ExecStopPost", command)
        .descriptor("StandardInputFileDescriptor", std::move(listener))
        .text("Slice", "corral.slice")
        // The usual ones, less Requires=sysinit.target: for every scope that is tied to the
        // keeper, systemd would go through all that the boot wants.
        .flag("DefaultDependencies", false)
        .texts("Conflicts", {"shutdown.target"})
        .texts("Before", {"shutdown.target"})
        .texts("After",
               {"sysinit.target", "basic.target", "remote-fs.target", "nss-user-lookup.target"})
        .text("KillMode", "mixed")
        .text("OOMPolicy", "continue")
        .uint64("TasksMax", UINT64_MAX)
        .uint64("TimeoutStopUSec",
                amount(policy.kill_wait + policy.unkillable_timeout + 3 * policy.hook_timeout));
    if (mode == Mode::System)
        unit.properties.int32("OOMScoreAdjust", -1000);
    return unit;
}

} // namespace

std::string subject_of(const Record& record, const std::string& user) {
    // systemd would take a "%" for a specifier.
    return format("{} of {}{}", record.id.title(), join(split(printable(user), '%'), ""),
                  record.label() == record.id.text() ? "" : format(" ({})", record.label()));
}

systemd::Unit slice(const Id& job, const std::string& subject, const std::string& keeper,
                    const Grant* grant, const Hardware& hardware) {
    systemd::Unit unit = transient(job.unit(), "corral " + subject);
    // Not StopWhenUnneeded=, which keeps it for good if a scope's start outlasts the keeper.
    unit.properties.texts("BindsTo", {keeper_unit(keeper)});
    if (grant)
        limit(unit.properties, *grant, hardware);
    return unit;
}

systemd::Unit slice_limits(const Id& job, const Grant& grant, const Hardware& hardware) {
    systemd::Unit unit{job.unit(), {}};
    limit(unit.properties, grant, hardware);
    return unit;
}

systemd::Unit keeper(const Id& job, const JobPolicy& policy, Mode mode, Fd listener) {
    systemd::Unit unit = any_keeper(job.text(), job.title(), policy, mode, std::move(listener));
    unit.properties.texts("BindsTo", {job.unit()}).texts("After", {job.unit()});
    return unit;
}

systemd::Unit array_keeper(const Id& array, const std::string& name, const JobPolicy& policy,
                           Mode mode, Fd listener) {
    return any_keeper(name, format("array {}", array), policy, mode, std::move(listener));
}

systemd::Unit scope(const Id& id, const std::string& subject, pid_t step_keeper,
                    const JobPolicy& policy, int systemd_version) {
    systemd::Unit unit = transient(id.unit(), "corral " + subject);
    unit.properties.pid(step_keeper)
        .text("Slice", id.job().unit())
        .texts("DelegateControllers", {"cpuset", "io", "memory", "pids"})
        // It stops with its slice, so systemd need not look at shutdown.target for every step.
        .flag("DefaultDependencies", false)
        .uint64("TasksMax", UINT64_MAX)
        // Later than the keeper's own SIGKILL, so that it has time to write the record.
        .uint64("TimeoutStopUSec", amount(policy.kill_wait + 5s));
    // From 252, systemd can stop a whole scope at one OOM kill. 252.0 to 252.4 always do, and so
    // are right to refuse this.
    if (systemd_version >= 252)
        unit.properties.text("OOMPolicy", "continue");
    return unit;
}

void tie_to_keeper(systemd::Unit& scope, const std::string& keeper) {
    scope.properties.texts("BindsTo", {keeper_unit(keeper)}).texts("After", {keeper_unit(keeper)});
}

systemd::Unit description(const Id& id, const std::string& subject) {
    systemd::Unit unit{id.unit(), {}};
    unit.properties.text("Description", "corral " + subject);
    return unit;
}

systemd::Unit empty_slice(const Id& job) {
    return transient(job.unit(), "Remains of corral " + job.title());
}

systemd::Unit logins(const NodeConfig& config, const Hardware& hardware) {
    systemd::Unit unit{"user.slice", {}};
    // Not an empty set, which the kernel refuses while anyone is logged in.
    const CpuSet all = CpuSet::parse(read_file("/sys/devices/system/cpu/possible").value_or(""));
    allow_cpus(unit.properties, config.confine_logins ? config.reserved_cpus : all);
    std::vector<Gpu> left = hardware.every_gpu();
    if (config.confine_logins)
        std::erase_if(left, [](const Gpu& gpu) { return gpu.withheld != excluded_by_setting; });
    allow_gpus(unit.properties, hardware, left);
    return unit;
}

systemd::Unit memory_of_logins(std::optional<Bytes> most) {
    systemd::Unit unit{"user.slice", {}};
    unit.properties.uint64("MemoryMax", most ? amount(*most) : UINT64_MAX);
    return unit;
}

systemd::Unit user_session(uid_t uid) {
    systemd::Unit unit = transient(format("corral-session-{}.service", uid),
                                   format("Session for the corral jobs of uid {}", uid));
    unit.properties.command("ExecStart", {internal_program("corral-session")})
        .text("Type", "notify")
        .text("User", std::to_string(uid))
        .text("PAMName", "corral")
        .text("Slice", "corral.slice")
        // So that at a shutdown it ends before logind does.
        .texts("After", {"systemd-logind.service"})
        // It is the user's own process, which a careless pkill would take.
        .text("Restart", "always");
    return unit;
}

systemd::Unit drain_hook(const NodeConfig& config, const std::string& reason) {
    systemd::Unit unit = transient(format("corral-drain-hook-{}.service", monotonic_now().count()),
                                   "corral's DrainHook");
    unit.properties.command("ExecStart", {config.drain_hook})
        .text("Type", "oneshot")
        .texts("Environment", {"CORRAL_DRAIN_REASON=" + printable(reason)})
        .uint64("TimeoutStartUSec", amount(config.policy.hook_timeout));
    return unit;
}

systemd::Unit user_lookups(Mode mode, Fd socket) {
    systemd::Unit unit = transient(format("corral-users-{}.service", monotonic_now().count()),
                                   "corral's lookups of users");
    unit.properties.command("ExecStart", {internal_program("corral-users")})
        .descriptor("StandardInputFileDescriptor", std::move(socket));
    if (mode == Mode::Session)
        return unit;
    unit.properties.flag("NoNewPrivileges", true)
        .flag("PrivateDevices", true)
        .text("ProtectHome", "yes")
        .text("ProtectSystem", "strict")
        // To read /etc/shadow where its mode is 0, and to ask NIS from a privileged port.
        .uint64("CapabilityBoundingSet", 1U << CAP_DAC_READ_SEARCH | 1U << CAP_NET_BIND_SERVICE)
        .int32("OOMScoreAdjust", -900);
    return unit;
}

systemd::Unit mail(const Mail& mail, int64_t serial, const NodeConfig& config, Mode mode) {
    const std::string event(name_of(mail.event));
    systemd::Unit unit = transient(format("corral-mail-{}-{}-{}.service", mail.job, event, serial),
                                   "Mail about corral " + mail.job.title());
    unit.properties.command("ExecStart", {internal_program("corral-mail"), mail.job.text(), event})
        .text("Type", "oneshot")
        .texts("Environment", {"CORRAL_MAIL_PROGRAM=" + config.mail_program,
                               format("CORRAL_SESSION={:d}", mode == Mode::Session)})
        // Anyone may read a unit's environment.
        .descriptor("StandardInputFileDescriptor", make_memory_file(mail.addresses))
        // sendmail may leave a process behind that delivers.
        .text("KillMode", "process")
        .uint64("TimeoutStartUSec", amount(config.policy.hook_timeout));
    if (mode == Mode::System)
        unit.properties.text("User", std::to_string(mail.owner));
    return unit;
}

} // namespace corral::units
