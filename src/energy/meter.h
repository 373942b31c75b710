// What a kind of meter provides. Each file in meters/ defines one function,
//
//     std::vector<MeterKind> FILE_kinds(const std::string& scratch_directory);
//
// and is named in meson.build. It only finds and reads: wraps, resets and errors are not its job.
#pragma once

#include "base/bytes.h"
#include "energy/report.h"
#include "energy/settings.h"

#include <functional>

namespace corral::energy {

/// Either the hardware's own count of energy, or else its power.
struct Reading {
    std::optional<double> joules = {};
    std::optional<double> watts = {};
    std::optional<double> gpu_busy_percent = {};
    std::optional<Bytes> gpu_memory = {};
};

struct MeterInfo {
    std::string name; ///< The same after a restart. All but letters and digits become "_".
    Scope scope = Scope::Detail;
    double most_watts = 0;   ///< More than this is a reset or garbage.
    double range_joules = 0; ///< Where its counter wraps; 0 for never.
    std::string pci_address = {};
    /// Of a GPU that is one chip with the CPUs.
    bool includes_processors = false;
};

inline constexpr double most_node_watts = 30'000;
inline constexpr double most_package_watts = 1'500;
inline constexpr double most_gpu_watts = 3'000;

struct Meter {
    MeterInfo info;
    /// Throws Error. One fault should give one message, because each new message is logged.
    std::function<Reading()> read;
};

/// find() and read() run on the lane's thread, and may block for as long as they like.
struct MeterKind {
    std::string name;
    int rank = 0; ///< The lowest that works gives the node's total.
    std::string lane;
    /// Throws Error to say why there is none; of the kind Unsupported, if asking again is futile.
    std::function<std::vector<Meter>(const Settings&)> find;
    /// Whether searching is so cheap that it can go on after a success, to notice new devices.
    bool keeps_searching = true;
};

/// The best first.
std::vector<MeterKind> all_meter_kinds(const std::string& scratch_directory);

} // namespace corral::energy
