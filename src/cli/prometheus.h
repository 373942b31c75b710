// Writes Prometheus's text format.
#pragma once

#include <optional>
#include <string>

namespace corral::cli {

/// name="value", whatever bytes the value holds.
std::string prometheus_label(std::string_view name, std::string_view value);
/// The labels of a job's series: job_id, and slurm_job_id for a job of Slurm's.
std::string job_labels(std::string_view id, const std::optional<std::string>& slurm_job_id);

/// One metric, written to the end of `text`. A name that ends in "_total" is a counter.
class Metric {
public:
    Metric(std::string& text, const std::string& name, const char* help)
        : text_(text), name_("corral_" + name), help_(help) {}

    /// What was not measured has no line, and a metric without lines has no heading.
    Metric& add(std::optional<double> value, const std::string& labels = {});

private:
    std::string& text_;
    std::string name_;
    const char* help_;
};

} // namespace corral::cli
