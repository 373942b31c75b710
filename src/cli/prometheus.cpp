#include "cli/prometheus.h"

#include "base/format.h"
#include "base/text.h"

#include <utility>

namespace corral::cli {

std::string prometheus_label(std::string_view name, std::string_view value) {
    return format("{}=\"{}\"", name,
                  join(split(join(split(printable(value), '\\'), "\\\\"), '"'), "\\\""));
}

std::string job_labels(std::string_view id, const std::optional<std::string>& slurm_job_id) {
    return prometheus_label("job_id", id) +
           (slurm_job_id ? "," + prometheus_label("slurm_job_id", *slurm_job_id) : "");
}

Metric& Metric::add(std::optional<double> value, const std::string& labels) {
    if (!value)
        return *this;
    if (const char* help = std::exchange(help_, nullptr))
        text_ += format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                        name_.ends_with("_total") ? "counter" : "gauge");
    text_ += format("{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}", *value);
    return *this;
}

} // namespace corral::cli
