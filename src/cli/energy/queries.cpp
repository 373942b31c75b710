#include "cli/energy/queries.h"

#include "base/text.h"
#include "cli/prometheus.h"
#include "energy/books.h"

namespace corral::cli {
namespace {

using energy::Health;
using energy::MeterReport;
using energy::Report;

void add_meters(std::string& text, const Report& report) {
    using Figure = std::optional<double> (*)(const MeterReport&);
    const auto each = [&](const char* name, const char* help, Figure figure) {
        Metric metric(text, name, help);
        for (const MeterReport& meter : report.meters)
            metric.add(figure(meter), prometheus_label("meter", meter.name) + "," +
                                          prometheus_label("scope", name_of(meter.scope)));
    };
    each("meter_up", "Whether the meter's last reading was valid.", [](const MeterReport& meter) {
        return std::optional<double>(meter.health == Health::Ok);
    });
    each("meter_power_watts", "Power at one meter. Meters overlap: do not add them.",
         [](const MeterReport& meter) { return meter.watts; });
    each("meter_energy_joules_total", "Energy through one meter.",
         [](const MeterReport& meter) { return meter.joules; });
    each("meter_errors_total", "Readings that failed.",
         [](const MeterReport& meter) { return std::optional(static_cast<double>(meter.errors)); });
}

void add_jobs(std::string& text, const Report& report) {
    using energy::AccountReport;
    const auto each = [&](const char* name, const char* help, auto figure) {
        Metric metric(text, name, help);
        for (const AccountReport& account : report.accounts)
            if (account.id.find('.') == std::string::npos)
                metric.add(account.*figure, job_labels(account.id, account.slurm_job_id));
    };
    each("job_power_watts", "A running job's share of the power.", &AccountReport::watts);
    each("job_energy_joules_total", "A running job's share of the energy.", &AccountReport::joules);
}

EnergyFinding describe_total(const Report& report) {
    if (report.source)
        return {true, format("energy is measured by {}", *report.source), {}};
    for (const MeterReport& meter : report.meters)
        if (meter.scope == energy::Scope::Node || meter.scope == energy::Scope::Processors)
            return {false, "energy is null: no meter of the node has a valid reading",
                    "see \"corral energy\""};
    std::vector<std::string> reasons;
    for (const energy::Absence& absence : report.absent)
        reasons.push_back(absence.kind + ": " + absence.reason);
    return {false, format("energy is null: no meter covers the node ({})", join(reasons, "; ")),
            "load a meter's driver (ipmi_si, intel_rapl_msr or acpi_power_meter); a virtual "
            "machine usually has none"};
}

} // namespace

Report energy_report(Invocation& invocation) {
    bus::Message reply = invocation.call_across_restarts(energy_manager, "Describe");
    return from_value<Report>(parse_json(reply.read().string()));
}

std::optional<Report> energy_report_if_running(Invocation& invocation) {
    try {
        const bus::Message request = invocation.bus().method(energy_manager, "Describe");
        // A scrape neither starts a service that was stopped, nor waits long for a stuck one.
        sd_bus_message_set_auto_start(request.raw(), 0);
        return from_value<Report>(parse_json(invocation.bus().call(request, 5s).read().string()));
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string energy_metrics(const std::optional<Report>& report) {
    std::string text;
    Metric(text, "energy_up", "Whether the energy service answers.").add(report.has_value());
    if (!report)
        return text;
    Metric(text, "node_power_watts", "Power of the whole node.")
        .add(report->watts, prometheus_label("source", report->source.value_or("")));
    Metric(text, "node_energy_joules_total", "Energy of the whole node, by who used it.")
        .add(report->job_joules, prometheus_label("share", "jobs"))
        .add(report->idle_joules, prometheus_label("share", "idle"));
    Metric(text, "node_energy_clock_seconds_total",
           "When the joules were read. Divide their rate by this one's, for steady watts.")
        .add(report->joules ? std::optional(to_seconds(report->time)) : std::nullopt);
    Metric(text, "node_energy_gap_seconds_total", "Time without a valid reading.")
        .add(report->joules ? std::optional(to_seconds(report->gap)) : std::nullopt);
    add_meters(text, *report);
    add_jobs(text, *report);
    return text;
}

std::vector<EnergyFinding> energy_findings(const Paths& paths) {
    if (paths.runtime != Paths(Mode::System).runtime)
        return {{false, "energy is null: jobs of a session have no energy accounts",
                 "run them without --session"}};
    const auto report = energy::read_status(paths);
    if (!report)
        return {{false, "energy is null: corral-energyd is not running",
                 "see \"systemctl status corral-energyd\""}};
    std::vector<EnergyFinding> findings{describe_total(*report)};
    for (const MeterReport& meter : report->meters)
        if (meter.health == Health::Failing && meter.scope != energy::Scope::Detail)
            findings.push_back(
                {false, format("meter {} fails: {}", meter.name, meter.last_error.value_or("")),
                 "see \"journalctl -u corral-energyd\""});
    return findings;
}

std::string format_joules(double joules) {
    const char* unit = "mJ";
    double value = joules * 1000;
    for (const char* larger : {"J", "kJ", "MJ", "GJ", "TJ"}) {
        if (value < 999.5)
            break;
        value /= 1000;
        unit = larger;
    }
    return joules == 0 ? "0 J" : format("{:.3g} {}", value, unit);
}

} // namespace corral::cli
