// What other commands need of the energy service.
#pragma once

#include "cli/invocation.h"
#include "energy/report.h"

namespace corral::cli {

inline const bus::Target energy_manager{"org.corral.Energy1", "/org/corral/Energy1",
                                        "org.corral.Energy1.Manager"};

/// Throws if the service does not answer.
energy::Report energy_report(Invocation& invocation);
/// Nothing then. It does not start a service that was stopped.
std::optional<energy::Report> energy_report_if_running(Invocation& invocation);

/// Prometheus text for the node, its meters and its running jobs. Without the service, it is
/// only "corral_energy_up 0".
std::string energy_metrics(const std::optional<energy::Report>& report);

struct EnergyFinding {
    bool ok = false;
    std::string text;
    std::string cure; ///< Empty if there is nothing to do.
};

/// At least one finding about this machine. It needs neither the bus nor root.
std::vector<EnergyFinding> energy_findings(const Paths& paths);

/// "850 mJ", "12.5 kJ".
std::string format_joules(double joules);

} // namespace corral::cli
