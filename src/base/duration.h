// Durations and clocks, as people type them and read them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace corral {

using namespace std::chrono_literals;

using Usec = std::chrono::microseconds;

/// No duration that corral accepts is longer, so sums of them cannot overflow.
inline constexpr Usec longest_duration = 24h * 365 * 100;

/// Time since boot, which no clock step disturbs.
Usec monotonic_now();
/// Time since the Unix epoch.
Usec wall_now();

inline double to_seconds(Usec duration) {
    return std::chrono::duration<double>(duration).count();
}

/// systemd's time spans: "90s", "1h 30min", "2d". A bare number is seconds.
Usec parse_time_span(std::string_view text);

/// "850ms", "1.25s", "3min 20s", "2d 4h".
std::string format_duration(Usec duration);
/// Local time as "2026-03-01T14:00:00", or by another strftime pattern.
std::string format_time(Usec since_epoch, const char* pattern = "%Y-%m-%dT%H:%M:%S");

} // namespace corral
