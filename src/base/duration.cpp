#include "base/duration.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <ctime>

namespace corral {
namespace {

std::optional<Usec> unit_named(std::string_view name) {
    const std::pair<std::string_view, Usec> units[] = {
        {"us usec", 1us},
        {"ms msec", 1ms},
        {"s sec second seconds", 1s},
        {"m min minute minutes", 1min},
        {"h hr hour hours", 1h},
        {"d day days", 24h},
        {"w week weeks", 24h * 7},
        {"month months", 2629800s},
        {"y year years", 31557600s},
    };
    for (const auto& [spellings, unit] : units)
        for (const std::string& spelling : words(spellings))
            if (lowercase(name) == spelling)
                return unit;
    return std::nullopt;
}

[[noreturn]] void fail_not_a_time(std::string_view text) {
    fail_invalid("\"{}\" is not a time (write it like 90s, 15min, 2h, H:M:S or D-H:M:S)", text);
}

/// systemd's "1h 30min", in microseconds.
double read_units(std::string_view text) {
    double total = 0;
    std::string_view rest = trim(text);
    for (bool first = true; first || !rest.empty(); first = false) {
        const double number = take_decimal(rest).value_or(-1);
        rest = trim(rest);
        const std::string_view name = rest.substr(0, rest.find_first_of("0123456789 \t"));
        const auto unit = first && rest.empty() ? Usec(1s) : unit_named(name);
        if (!unit || number < 0)
            fail_not_a_time(text);
        if (name == "M") // Which is a month to systemd.
            fail_invalid("\"{}\" could be minutes or months (write min or month)", text);
        total += number * static_cast<double>(unit->count());
        rest = trim(rest.substr(name.size()));
    }
    return total;
}

/// Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S, in microseconds.
double read_clock(std::string_view text) {
    const bool has_days = text.find('-') != std::string_view::npos;
    const auto [days, clock] = cut(trim(text), '-');
    std::vector<std::string> parts = split(has_days ? clock : days, ':');
    std::vector<Usec> units{24h, 1h, 1min, 1s};
    if (has_days)
        parts.emplace(parts.begin(), days);
    else
        units.erase(units.begin(), units.begin() + (parts.size() == 3 ? 1 : 2));
    double total = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
        const auto number = to_integer<uint32_t>(parts[i]);
        if (!number || i >= units.size())
            fail_not_a_time(text);
        total += *number * static_cast<double>(units[i].count());
    }
    return total;
}

} // namespace

Usec monotonic_now() {
    return std::chrono::duration_cast<Usec>(std::chrono::steady_clock::now().time_since_epoch());
}

Usec wall_now() {
    return std::chrono::duration_cast<Usec>(std::chrono::system_clock::now().time_since_epoch());
}

Usec parse_time_span(std::string_view text) {
    const bool is_clock = text.find_first_of(":-") != std::string_view::npos;
    const double total = is_clock ? read_clock(text) : read_units(text);
    if (total > static_cast<double>(longest_duration.count()))
        fail_invalid("\"{}\" is longer than 100 years", text);
    return Usec(std::llround(total));
}

std::string format_duration(Usec duration) {
    if (duration < 1s)
        return format("{:.3g}ms", std::min(to_seconds(duration) * 1000, 999.0));
    if (duration < 1min)
        return format("{:.3g}s", to_seconds(duration));
    const auto two_units = [duration](Usec large, const char* name, Usec small, const char* next) {
        const auto rest = duration % large / small;
        return format("{}{}", duration / large, name) + (rest ? format(" {}{}", rest, next) : "");
    };
    if (duration < 1h)
        return two_units(1min, "min", 1s, "s");
    return duration < 24h ? two_units(1h, "h", 1min, "min") : two_units(24h, "d", 1h, "h");
}

std::string format_time(Usec since_epoch, const char* pattern) {
    const time_t seconds = since_epoch / 1s;
    tm local{};
    localtime_r(&seconds, &local);
    char text[64];
    return {text, strftime(text, sizeof text, pattern, &local)};
}

} // namespace corral
