// corral energy: the node's meters, watts and joules.
#include "base/fields.h"
#include "base/text.h"
#include "bus/retry.h"
#include "cli/commands.h"
#include "cli/energy/queries.h"
#include "cli/table.h"

namespace corral::cli {
namespace {

using energy::Report;

std::string watts_text(std::optional<double> watts) {
    return watts ? format("{:.0f} W", *watts) : "-";
}

std::string joules_text(std::optional<double> joules) {
    return joules ? format_joules(*joules) : "-";
}

std::string gap_text(Usec gap) {
    return gap > 0us ? format_duration(gap) : "-";
}

std::string summary_of(const Report& report) {
    std::string text = labelled(
        "Power", report.source ? format("{} from {}, read every {}", watts_text(report.watts),
                                        *report.source, format_duration(report.interval))
                               : "not measured");
    if (report.joules)
        text += labelled("Energy",
                         format("{} ({:.3f} kWh): jobs {}, idle {}", joules_text(report.joules),
                                *report.joules / 3.6e6, joules_text(report.job_joules),
                                joules_text(report.idle_joules)));
    if (report.gap > 0us)
        text += labelled("Gap", format_duration(report.gap) + " without a valid reading");
    return text;
}

std::string meters_of(const Report& report) {
    Table table(
        {"~METER", "SCOPE", "IN TOTAL", ">POWER", ">ENERGY", "?>GAP", "HEALTH", "~LAST ERROR"});
    for (const energy::MeterReport& meter : report.meters)
        table.add({meter.name, name_of(meter.scope), meter.in_total ? "yes" : "no",
                   watts_text(meter.watts), joules_text(meter.joules), gap_text(meter.gap),
                   name_of(meter.health), meter.last_error.value_or("-")});
    return "\n" + table.take();
}

std::string absences_of(const Report& report) {
    Table table({"NOT FOUND", "~REASON"});
    for (const energy::Absence& absence : report.absent)
        table.add({absence.kind, absence.reason});
    return "\n" + table.take();
}

std::string accounts_of(const Report& report) {
    Table table({"ID", ">UID", ">POWER", ">ENERGY"});
    for (const energy::AccountReport& account : report.accounts)
        table.add({account.label.value_or(account.id), std::to_string(account.uid),
                   watts_text(account.watts), joules_text(account.joules)});
    return "\n" + table.take();
}

void show(const Report& report, bool all) {
    std::string text = summary_of(report);
    if (!report.meters.empty())
        text += meters_of(report);
    if (!report.absent.empty() && (all || !report.source))
        text += absences_of(report);
    if (!report.accounts.empty())
        text += accounts_of(report);
    print(text);
}

/// Calls back now and at each new reading, until the bus goes away.
void follow_readings(Invocation& invocation, const std::function<void()>& sampled) {
    const bus::Target properties{energy_manager.service, energy_manager.path,
                                 "org.freedesktop.DBus.Properties"};
    EventLoop loop;
    // Of its own, since the invocation replaces a connection that has been lost.
    const auto listener = invocation.host.empty()
                              ? bus::connect_in_turn(Mode::System)
                              : std::make_unique<bus::Connection>(invocation.host);
    listener->attach(loop);
    const bus::Subscription readings =
        listener->on_signal(bus::signal_rule(properties, "PropertiesChanged"), [&](bus::Message&) {
            try {
                sampled();
            } catch (const Error& error) {
                // The service is restarting, and will signal again.
                if (error.kind() != ErrorKind::Unavailable)
                    throw;
            }
        });
    const bus::Subscription disconnected = listener->on_signal(
        bus::signal_rule({"org.freedesktop.DBus.Local", "/org/freedesktop/DBus/Local",
                          "org.freedesktop.DBus.Local"}),
        [&](bus::Message&) { loop.stop(); });
    sampled();
    loop.run();
}

void watch(Invocation& invocation, bool json) {
    Table table(
        {"TIME", ">   POWER", ">  ENERGY", ">    JOBS", ">    IDLE", ">     GAP", "~SOURCE"});
    std::optional<Usec> shown;
    const auto show_line = [&] {
        const Report report = energy_report(invocation);
        if (std::exchange(shown, report.time) == report.time)
            return;
        if (json)
            return print(to_json(to_value(report)) + "\n");
        table.add({format_time(wall_now(), "%H:%M:%S"), watts_text(report.watts),
                   joules_text(report.joules), joules_text(report.job_joules),
                   joules_text(report.idle_joules), gap_text(report.gap),
                   report.source.value_or("-")});
        print(table.take());
    };
    for (;;)
        follow_readings(invocation, show_line);
}

} // namespace

int energy_command(Invocation& invocation) {
    bool json = false;
    bool follow = false;
    bool all = false;
    Flags flags(
        "corral energy [OPTIONS]",
        "Shows the node's power and energy, its meters, and the share of each running job.");
    flags.flag("-w,--watch", "Print a line at each new reading, until interrupted", follow);
    flags.flag("-a,--all", "Also say why each other kind of meter was not found", all);
    flags.flag("--json", "Print JSON; with --watch, one object a line", json);
    invocation.add_global_flags(flags);
    flags.examples("corral energy\ncorral energy --watch --json\ncorral -H node17 energy");
    if (const auto rest = flags.parse(invocation.arguments); !rest.empty())
        fail_invalid("corral energy takes no argument (for a job, run \"corral report {}\")",
                     rest.front());
    // Meters belong to the machine, so a session has no service of its own.
    invocation.mode = Mode::System;

    if (follow)
        watch(invocation, json);
    else if (json)
        print_json(to_value(energy_report(invocation)));
    else
        show(energy_report(invocation), all);
    return 0;
}

} // namespace corral::cli
