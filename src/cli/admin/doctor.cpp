// corral doctor. Each check stands alone, so that it works with the bus or the daemon down.
#include "base/directory.h"
#include "base/fields.h"
#include "base/text.h"
#include "bus/pid1.h"
#include "cgroup/cgroup.h"
#include "cli/admin/slurm_checks.h"
#include "cli/admin/topology_view.h"
#include "cli/colour.h"
#include "cli/commands.h"
#include "cli/energy/queries.h"
#include "cli/node_client.h"
#include "cli/table.h"
#include "job/config.h"
#include "spool/drain.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

namespace corral::cli {
namespace {

class Doctor {
public:
    explicit Doctor(Invocation& invocation) : invocation_(invocation), paths_(invocation.mode) {}

    std::vector<Finding> examine() {
        check_kernel();
        attempt("cgroups", "boot with systemd.unified_cgroup_hierarchy=1",
                [this] { check_controllers(); });
        attempt("configuration", "mend it, then run \"systemctl reload corrald\"", [this] {
            NodeConfig::load(paths_.config, invocation_.mode);
            note(true, Grade::Ok, "configuration", "no mistakes in " + paths_.config, "", "");
        });
        check_state_disk();
        if (attempt("bus", "run \"systemctl start dbus.socket dbus.service\"",
                    [this] { check_bus(); })) {
            attempt("OOMPolicy= for scopes", "use systemd 252.5 or later",
                    [this] { check_scopes(); });
            attempt("daemon", "see \"systemctl status corrald\" and \"journalctl -u corrald\"",
                    [this] { check_daemon(); });
        }
        const auto drain = Drain::load(paths_);
        note(!drain, Grade::Warning, "node", "not drained",
             "drained: " + (drain ? drain->reason : ""), "run \"corral node undrain\"");
        note(read_file("/proc/sys/kernel/core_pattern").value_or("").starts_with('|'),
             Grade::Warning, "core dumps", "collected",
             "not collected, so a crash would be hard to explain", "install systemd-coredump");
        for (const EnergyFinding& energy : energy_findings(paths_))
            note(energy.ok, Grade::Warning, "energy", energy.text, energy.text, energy.cure);
        if (invocation_.mode == Mode::System)
            std::ranges::move(slurm_findings(paths_), std::back_inserter(findings_));
        return findings_;
    }

private:
    void note(bool fine, Grade otherwise, std::string subject, const std::string& good,
              const std::string& bad, const std::string& cure) {
        findings_.push_back({fine ? Grade::Ok : otherwise, std::move(subject), fine ? good : bad,
                             fine ? "" : cure});
    }

    bool attempt(const char* subject, const char* cure, const std::function<void()>& work) {
        try {
            work();
            return true;
        } catch (const Error& error) {
            findings_.push_back({Grade::Failure, subject, error.what(), cure});
            return false;
        }
    }

    void check_kernel() {
        note(access("/run/systemd/system", F_OK) == 0, Grade::Failure, "systemd", "running",
             "this machine was not booted with systemd",
             "use scripts/try in corral's source, which boots it in a container");
        if (access(format("/proc/self/task/{}/children", getpid()).c_str(), F_OK) < 0)
            findings_.push_back({Grade::Warning, "kernel",
                                 "processes that leave a step's cgroup cannot be found",
                                 "use a kernel with CONFIG_PROC_CHILDREN"});
        note(read_file("/proc/pressure/cpu").has_value(), Grade::Warning, "stalls", "measured",
             "not measured, so they will be null", "boot with psi=1");
        if (text_in("/sys/fs/selinux/enforce") == "1")
            findings_.push_back(
                {Grade::Warning, "SELinux",
                 "enforcing, and an older policy keeps the bus from passing corrald's sockets",
                 "update selinux-policy, or load " + shared_file("doc/corral/examples/corral.cil") +
                     " with \"semodule -i\", if \"corral run true\" fails"});
    }

    void check_controllers() {
        const bool session = invocation_.mode == Mode::Session;
        const Cgroup top{Directory(
            cgroup_mount() +
            (session ? format("/user.slice/user-{0}.slice/user@{0}.service", getuid()) : ""))};
        const std::pair<const char*, const char*> needs[] = {
            {"memory", "--mem is refused, and memory figures are null"},
            {"cpuset", "tasks are bound by affinity only, which they can change"},
            {"pids", "--pids is refused, and nothing stops a fork bomb"},
            {"io", "disk figures are null"}};
        for (const auto& [name, loss] : needs)
            note(top.has_controller(name), Grade::Warning, format("{} controller", name),
                 "available", format("missing: {}", loss),
                 session ? "add it to Delegate= in a drop-in for user@.service"
                         : "boot with systemd.unified_cgroup_hierarchy=1 and without "
                           "cgroup_disable=; a container needs it from its host");
        if (const auto sample = top.child("init.scope"))
            check_cgroup_files(sample->files());
    }

    /// Distributions backport these, so the kernel's number says nothing.
    void check_cgroup_files(const Directory& sample) {
        note(sample.has("cgroup.kill"), Grade::Failure, "kernel", "can kill a cgroup",
             "cannot kill a cgroup", "use Linux 5.14 or later");
        for (const std::string controller : {"memory", "pids"})
            if (sample.has(controller + ".current") && !sample.has(controller + ".peak"))
                findings_.push_back({Grade::Warning, "kernel",
                                     format("has no {}.peak, so that figure is null", controller),
                                     "use Linux 6.1 or later"});
    }

    void check_scopes() {
        const bus::Connection& bus = invocation_.bus();
        if (bus::version_of_systemd(bus) >= 252)
            bus.property({bus::pid1.service, "/org/freedesktop/systemd1/unit/init_2escope",
                          "org.freedesktop.systemd1.Scope"},
                         "OOMPolicy", 5s);
    }

    void check_polkit() {
        const bool reads_rules = invocation_.bus().property(bus::polkit, "BackendName", 25s) !=
                                 Value(bus::polkit_without_rules);
        note(true, Grade::Ok, "polkit", reads_rules ? "reads rules" : "reads .pkla files", "", "");
        if (reads_rules)
            return;
        const std::string folder = "/etc/polkit-1/rules.d";
        for (const std::string& name : names_in(folder))
            if (text_in(format("{}/{}", folder, name)).find("org.corral.") != std::string::npos)
                findings_.push_back({Grade::Warning, "polkit",
                                     format("is too old to read {}/{}", folder, name),
                                     "say the same in a .pkla file, as corrald(8) describes"});
    }

    void check_state_disk() {
        struct statvfs disk {};
        if (statvfs(paths_.state.c_str(), &disk) < 0)
            return;
        const Bytes free(static_cast<int64_t>(disk.f_bavail * disk.f_frsize));
        const bool read_only = (disk.f_flag & ST_RDONLY) != 0;
        note(!read_only && free >= mebibyte * 16, Grade::Failure, "state disk",
             format("{} free in {}", free, paths_.state),
             format("{} {}, so launches are refused", paths_.state,
                    read_only ? "is read-only" : format("has only {} free", free)),
             read_only ? "mend the disk and mount it for writing"
                       : "make room, and consider HistoryMaxAgeSec=");
    }

    void check_bus() {
        bus::Connection& bus = invocation_.bus();
        const Value names =
            bus.call(bus.method(bus::bus_driver, "ListActivatableNames"), 5s).read();
        const auto installed = [&](const char* name) {
            return std::count(names.array().begin(), names.array().end(), Value(name)) > 0;
        };
        note(installed(node_manager.service), Grade::Failure, "bus", "knows how to start corrald",
             "does not know how to start corrald",
             "install corral, then run \"systemctl reload dbus\"");
        if (invocation_.mode == Mode::Session)
            return;
        if (installed(bus::polkit.service))
            attempt("polkit", "see \"systemctl status polkit\"", [this] { check_polkit(); });
        else
            findings_.push_back({Grade::Failure, "polkit", "missing, so only root can run jobs",
                                 "install polkitd"});
    }

    void check_daemon() {
        bus::Connection& bus = invocation_.bus();
        const auto node = from_value<NodeReport>(
            parse_json(bus.call(bus.method(node_manager, "GetNode"), 30s).read().string()));
        note(true, Grade::Ok, "daemon", format("corrald {}: {}", node.version, node.summary), "",
             "");
        for (const NodeReport::Fault& fault : node.faults)
            findings_.push_back({Grade::Failure, "daemon", fault.message, ""});
        for (const auto& [gpu, use] : Holders(node).outside)
            findings_.push_back({Grade::Warning, "GPUs", format("{} is {}", gpu, use),
                                 "end that process, and consider ConfineLogins="});
    }

    Invocation& invocation_;
    Paths paths_;
    std::vector<Finding> findings_;
};

} // namespace

int doctor_command(Invocation& invocation) {
    Flags flags("corral doctor [OPTIONS]", "Says what on this machine would stop a feature, and "
                                           "the cure. Exits 1 if something is broken.");
    bool json = false;
    flags.flag("--json", "Print JSON", json);
    bool drain = false;
    flags.flag("--drain", "Drain the node in Slurm while something is broken", drain);
    invocation.add_global_flags(flags);
    flags.examples("corral doctor");
    refuse_arguments(flags.parse(invocation.arguments), "doctor");
    invocation.require_local("doctor");

    const std::vector<Finding> findings = Doctor(invocation).examine();
    std::string text;
    bool broken = false;
    for (const Finding& finding : findings) {
        const std::string grade = name_of(finding.grade);
        text += paragraph(format("{:<9}", grade), finding.subject + ": " + finding.text, 9)
                    .replace(0, grade.size(), coloured(grade));
        if (!finding.cure.empty())
            text += paragraph(std::string(9, ' '), format("To cure it, {}.", finding.cure), 9);
        broken = broken || finding.grade == Grade::Failure;
    }
    if (json)
        print_json(to_value(findings));
    else
        print(text);
    if (drain)
        pass_health_on(Paths(invocation.mode), findings);
    return broken ? 1 : 0;
}

} // namespace corral::cli
