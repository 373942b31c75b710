#include "base/bytes.h"

#include "base/error.h"
#include "base/text.h"

#include <cmath>

namespace corral {

Bytes Bytes::parse(std::string_view text, Bytes bare_unit) {
    std::string_view rest = trim(text);
    const double number = take_decimal(rest).value_or(-1);
    const std::string suffix = uppercase(trim(rest));

    double unit = suffix.empty() ? static_cast<double>(bare_unit.count()) : suffix == "B" ? 1 : 0;
    double power = 1;
    for (const std::string letter : {"K", "M", "G", "T", "P"}) {
        power *= 1024;
        if (suffix == letter || suffix == letter + "B" || suffix == letter + "IB")
            unit = power;
    }
    if (unit == 0 || !(number >= 0))
        fail_invalid("\"{}\" is not a size (write it like 512M or 1.5G)", text);
    if (number * unit > static_cast<double>(pebibyte.count()))
        fail_invalid("\"{}\" is more than 1 PiB", text);
    return Bytes(static_cast<int64_t>(std::ceil(number * unit)));
}

std::string Bytes::text() const {
    if (count_ < 1024)
        return format("{} B", count_);
    auto value = static_cast<double>(count_) / 1024;
    std::string_view units = "KMGTPE";
    for (; value >= 1023.95; units.remove_prefix(1))
        value /= 1024;
    return format("{:.{}f} {}iB", value, value == std::floor(value) ? 0 : 1, units[0]);
}

} // namespace corral
