// Reads the numbers that drivers publish as files.
#pragma once

#include "base/directory.h"
#include "energy/meter.h"

namespace corral::energy::sysfs {

/// The whole number that the text begins with: "512\n", or Cray's "512 J 1700000000 us".
std::optional<double> parse_number(std::string_view text);
/// Throws if the file cannot be read or holds no number.
double number(const std::string& path);
std::optional<double> number_if_any(const std::string& path);
bool exists(const std::string& path);

/// Meters of one file, in microjoules and in microwatts.
Meter energy_meter(MeterInfo info, std::string path);
Meter power_meter(MeterInfo info, std::string path);

} // namespace corral::energy::sysfs
