#include "energy/sysfs.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::energy::sysfs {

std::optional<double> parse_number(std::string_view text) {
    const auto value = to_integer<uint64_t>(cut(trim(text), ' ').first);
    return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
}

double number(const std::string& path) {
    const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot open {}", path));
    char buffer[128];
    const ssize_t size = check(read(file.get(), buffer, sizeof buffer), "cannot read {}", path);
    if (const auto value = parse_number({buffer, static_cast<size_t>(size)}))
        return *value;
    fail_invalid("{} holds no number", path);
}

std::optional<double> number_if_any(const std::string& path) {
    return parse_number(text_in(path));
}

bool exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

Meter energy_meter(MeterInfo info, std::string path) {
    return {std::move(info),
            [file = std::move(path)] { return Reading{.joules = number(file) / 1e6}; }};
}

Meter power_meter(MeterInfo info, std::string path) {
    return {std::move(info),
            [file = std::move(path)] { return Reading{.watts = number(file) / 1e6}; }};
}

} // namespace corral::energy::sysfs
