#include "job/amounts.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace corral {

std::string describe(const Amount& amount) {
    if (amount.kind == kind::cpus || amount.kind == kind::gpus)
        return count_of(static_cast<size_t>(amount.count),
                        amount.kind == kind::cpus ? "CPU" : "GPU");
    return amount.kind == kind::memory ? format("{} of memory", Bytes(amount.count))
                                       : format("{} of {}", amount.count, amount.kind);
}

Amounts parse_licenses(std::string_view text) {
    constexpr int most_of_one = 1'000'000'000;
    Amounts licenses;
    for (const std::string& item : split(text, ',')) {
        if (item.empty())
            continue;
        const size_t end = item.find_first_of(":=");
        const auto count = end == std::string::npos ? 1 : to_integer<int>(item.substr(end + 1));
        if (end == 0 || !count || count < 0 || count > most_of_one)
            fail_invalid("\"{}\" is not a licence like NAME or NAME:2", item);
        add_to(licenses, format("{}{}", kind::license, item.substr(0, end)), *count);
    }
    return licenses;
}

} // namespace corral
